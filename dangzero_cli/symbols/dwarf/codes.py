"""The numbers that the DWARF standard and its GNU extensions assign, as far as we use them.

Those of the inner loops are plain classes, as reading an enum's member is several times slower.
"""

from enum import IntEnum


class Tag(IntEnum):
    CLASS = 0x02
    ENUMERATION = 0x04
    LEXICAL_BLOCK = 0x0B
    STRUCTURE = 0x13
    UNION = 0x17
    INLINED_SUBROUTINE = 0x1D
    MODULE = 0x1E
    CATCH_BLOCK = 0x25
    SUBPROGRAM = 0x2E
    TRY_BLOCK = 0x32
    NAMESPACE = 0x39


class DataTag(IntEnum):
    """Those that are no scope."""

    ARRAY = 0x01
    FORMAL_PARAMETER = 0x05
    MEMBER = 0x0D
    POINTER = 0x0F
    REFERENCE = 0x10
    TYPEDEF = 0x16
    INHERITANCE = 0x1C
    SUBRANGE = 0x21
    CONST = 0x26
    VARIABLE = 0x34
    VOLATILE = 0x35
    RESTRICT = 0x37
    RVALUE_REFERENCE = 0x42
    ATOMIC = 0x47


class Attribute(IntEnum):
    SIBLING = 0x01
    LOCATION = 0x02
    NAME = 0x03
    BYTE_SIZE = 0x0B
    BIT_SIZE = 0x0D
    STMT_LIST = 0x10
    LOW_PC = 0x11
    HIGH_PC = 0x12
    LANGUAGE = 0x13
    COMP_DIR = 0x1B
    UPPER_BOUND = 0x2F
    ABSTRACT_ORIGIN = 0x31
    COUNT = 0x37
    DATA_MEMBER_LOCATION = 0x38
    DECLARATION = 0x3C
    FRAME_BASE = 0x40
    SPECIFICATION = 0x47
    TYPE = 0x49
    RANGES = 0x55
    CALL_COLUMN = 0x57
    CALL_FILE = 0x58
    CALL_LINE = 0x59
    DATA_BIT_OFFSET = 0x6B
    LINKAGE_NAME = 0x6E
    STR_OFFSETS_BASE = 0x72
    ADDR_BASE = 0x73
    RNGLISTS_BASE = 0x74
    DWO_NAME = 0x76
    LOCLISTS_BASE = 0x8C
    MIPS_LINKAGE_NAME = 0x2007
    GNU_DWO_NAME = 0x2130
    GNU_DWO_ID = 0x2131
    GNU_RANGES_BASE = 0x2132
    GNU_ADDR_BASE = 0x2133


class Form:
    ADDR = 0x01
    BLOCK2 = 0x03
    BLOCK4 = 0x04
    DATA2 = 0x05
    DATA4 = 0x06
    DATA8 = 0x07
    STRING = 0x08
    BLOCK = 0x09
    BLOCK1 = 0x0A
    DATA1 = 0x0B
    FLAG = 0x0C
    SDATA = 0x0D
    STRP = 0x0E
    UDATA = 0x0F
    REF_ADDR = 0x10
    REF1 = 0x11
    REF2 = 0x12
    REF4 = 0x13
    REF8 = 0x14
    REF_UDATA = 0x15
    INDIRECT = 0x16
    SEC_OFFSET = 0x17
    EXPRLOC = 0x18
    FLAG_PRESENT = 0x19
    STRX = 0x1A
    ADDRX = 0x1B
    REF_SUP4 = 0x1C
    STRP_SUP = 0x1D
    DATA16 = 0x1E
    LINE_STRP = 0x1F
    REF_SIG8 = 0x20
    IMPLICIT_CONST = 0x21
    LOCLISTX = 0x22
    RNGLISTX = 0x23
    REF_SUP8 = 0x24
    STRX1 = 0x25
    STRX2 = 0x26
    STRX3 = 0x27
    STRX4 = 0x28
    ADDRX1 = 0x29
    ADDRX2 = 0x2A
    ADDRX3 = 0x2B
    ADDRX4 = 0x2C
    GNU_ADDR_INDEX = 0x1F01
    GNU_STR_INDEX = 0x1F02
    GNU_REF_ALT = 0x1F20
    GNU_STRP_ALT = 0x1F21


class UnitType(IntEnum):
    COMPILE = 1
    TYPE = 2
    SKELETON = 4
    SPLIT_COMPILE = 5
    SPLIT_TYPE = 6


class RangeEntry(IntEnum):
    END_OF_LIST = 0
    BASE_ADDRESSX = 1
    STARTX_ENDX = 2
    STARTX_LENGTH = 3
    OFFSET_PAIR = 4
    BASE_ADDRESS = 5
    START_END = 6
    START_LENGTH = 7


class LocationEntry(IntEnum):
    END_OF_LIST = 0
    BASE_ADDRESSX = 1
    STARTX_ENDX = 2
    STARTX_LENGTH = 3
    OFFSET_PAIR = 4
    BASE_ADDRESS = 6
    START_END = 7
    START_LENGTH = 8


class Operation:
    ADDR = 0x03
    CONST8U = 0x0E
    PLUS_UCONST = 0x23
    REG0 = 0x50
    BREG0 = 0x70
    FBREG = 0x91
    PIECE = 0x93
    FORM_TLS_ADDRESS = 0x9B
    CALL_FRAME_CFA = 0x9C
    ADDRX = 0xA1
    CONSTX = 0xA2
    GNU_PUSH_TLS = 0xE0
    GNU_ADDR_INDEX = 0xFB
    GNU_CONST_INDEX = 0xFC


class LineOp:
    EXTENDED = 0
    COPY = 1
    ADVANCE_PC = 2
    ADVANCE_LINE = 3
    SET_FILE = 4
    SET_COLUMN = 5
    NEGATE_STMT = 6
    CONST_ADD_PC = 8
    FIXED_ADVANCE_PC = 9


class ExtendedLineOp:
    END_SEQUENCE = 1
    SET_ADDRESS = 2


class FileField(IntEnum):
    PATH = 1
    DIRECTORY = 2
    MD5 = 5


ADDRESS_SIZE = 8
DWARF_4 = 4
DWARF_5 = 5
CPP_LANGUAGES = frozenset({0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B})
