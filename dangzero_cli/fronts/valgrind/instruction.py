"""How wide an access was. A fault tells its address only, and Memcheck's text has its size."""


def access_size(instruction: str) -> int:
    """The size of the memory operand of the instruction with these hex bytes, or else 1."""
    if not instruction:
        return 1
    import capstone  # type: ignore[import-untyped]  # Slow to load, and a clean run needs none.

    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    decoder.detail = True
    for decoded in decoder.disasm(bytes.fromhex(instruction), 0, count=1):
        for operand in decoded.operands:
            if operand.type == capstone.x86.X86_OP_MEM:
                return int(operand.size)
    return 1
