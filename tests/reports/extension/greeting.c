/* An extension that drops its reference too early, unless FIXED is set. */
#include <Python.h>

static PyObject *initial(PyObject *module, PyObject *name) {
    (void)module;
    PyObject *encoded = PyUnicode_AsUTF8String(name);
    if (encoded == NULL)
        return NULL;
    const unsigned char *text = (unsigned char *)PyBytes_AsString(encoded);
    int letter = text[0];
    Py_DECREF(encoded);
    if (getenv("FIXED") == NULL)
        letter = text[0]; /* USE */
    return PyUnicode_FromOrdinal(letter);
}

static PyMethodDef methods[] = {{"initial", initial, METH_O, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "greeting", .m_methods = methods};

PyMODINIT_FUNC PyInit_greeting(void) {
    return PyModule_Create(&definition);
}
