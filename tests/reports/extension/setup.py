from setuptools import Extension, setup

setup(name="greeting", ext_modules=[Extension("greeting", ["greeting.c"])], py_modules=[])
