#include "trace/frame_rule.h"

#include "arch/arch.h"

#include <string.h>

/* The numbers are those of DWARF 5, section 7.24. */
enum {

    ENCODING_FORMAT = 0x0f,
    ENCODING_RELATIVE_TO = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    /* 4 signed bytes from the start of .eh_frame_hdr: the only table that linkers write. */
    ENCODING_OF_TABLE = 0x3b,

    OP_DEREF = 0x06,
    OP_BREG_FP = 0x70 + DWARF_FRAME_POINTER,

    MAX_REMEMBERED = 8,
};

enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER = 0x0a,
    CFA_RECALL = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_ARGUMENTS_SIZE = 0x2e,
    /* These three keep an operand in their low six bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

/* Nothing is read from `end` on: what lies past it counts as zeros. */
struct reader {
    const uint8_t *at, *end;
};

struct row {
    enum frame_base base;
    int64_t offset, saved_fp;
    bool return_is_usual, fp_is_lost;
};

struct machine {
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t address_encoding;
    bool has_augmentation, is_signal;
    uintptr_t location;
    struct row row, remembered[MAX_REMEMBERED];
    size_t depth;
};

INLINE size_t bytes_left(struct reader reader) {
    return reader.end - reader.at;
}

INLINE uint64_t read_fixed(struct reader *reader, size_t size) {
    uint64_t value = 0;
    if (size <= bytes_left(*reader))
        memcpy(&value, reader->at, size);
    reader->at += lesser(size, bytes_left(*reader));
    return value;
}

static uint64_t read_varying(struct reader *reader, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = read_fixed(reader, 1);
        value |= (uint64_t)(byte & 0x7f) << (shift % 64);
        shift += 7;
    } while (byte & 0x80);
    return is_signed && shift < 64 && byte & 0x40 ? value | ~(uint64_t)0 << shift : value;
}

static uint64_t read_unsigned(struct reader *reader) {
    return read_varying(reader, false);
}

static int64_t read_signed(struct reader *reader) {
    return (int64_t)read_varying(reader, true);
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding) {
    uint64_t base =
        (encoding & ENCODING_RELATIVE_TO) == ENCODING_PC_RELATIVE ? (uintptr_t)reader->at : 0;
    switch (encoding & ENCODING_FORMAT) {
    case 0x01:
        return base + read_unsigned(reader);
    case 0x02:
        return base + read_fixed(reader, 2);
    case 0x03:
        return base + read_fixed(reader, 4);
    case 0x09:
        return base + read_signed(reader);
    case 0x0a:
        return base + (int16_t)read_fixed(reader, 2);
    case 0x0b:
        return base + (int32_t)read_fixed(reader, 4);
    default:
        return base + read_fixed(reader, 8);
    }
}

static struct reader split_off(struct reader *reader, size_t length) {
    struct reader part = {reader->at, reader->at + lesser(length, bytes_left(*reader))};
    reader->at = part.end;
    return part;
}

/* A part that starts with its length. */
static struct reader read_block(struct reader *reader) {
    return split_off(reader, read_unsigned(reader));
}

/* Empty if `address` is in no readable segment. */
static struct reader read_from(const struct unwind_tables *tables, uintptr_t address) {
    for (size_t i = 0; address && i < tables->count; i++)
        if (address >= tables->readable[i].start && address < tables->readable[i].end)
            return (struct reader){(const uint8_t *)address,
                                   (const uint8_t *)tables->readable[i].end};
    static const uint8_t nothing[1];
    return (struct reader){nothing, nothing};
}

static struct reader open_entry(const struct unwind_tables *tables, uintptr_t address) {
    struct reader reader = read_from(tables, address);
    return split_off(&reader, read_fixed(&reader, 4));
}

/* The address of the last entry that starts at or before `address`, or 0. */
static uintptr_t find_description(const struct unwind_tables *tables, uintptr_t address) {
    struct reader reader = read_from(tables, tables->header);
    uint8_t version = read_fixed(&reader, 1), pointer_encoding = read_fixed(&reader, 1);
    uint8_t count_encoding = read_fixed(&reader, 1), table_encoding = read_fixed(&reader, 1);
    read_encoded(&reader, pointer_encoding);
    size_t low = 0, high = read_encoded(&reader, count_encoding);
    const struct __attribute__((packed)) {
        int32_t start, description;
    } *table = (const void *)reader.at;
    if (version != 1 || table_encoding != ENCODING_OF_TABLE ||
        high > bytes_left(reader) / sizeof *table)
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tables->header + table[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? tables->header + table[low - 1].description : 0;
}

static void read_augmentation(struct machine *machine, struct reader letters, struct reader data) {
    while (bytes_left(letters)) {
        char letter = read_fixed(&letters, 1);
        if (letter == 'R')
            machine->address_encoding = read_fixed(&data, 1);
        else if (letter == 'L')
            read_fixed(&data, 1);
        else if (letter == 'P')
            read_encoded(&data, read_fixed(&data, 1));
        else if (letter == 'S')
            machine->is_signal = true;
    }
}

/* Returns the common entry's instructions. */
static struct reader read_common(struct machine *machine, struct reader reader) {
    read_fixed(&reader, sizeof(uint32_t) + 1); /* its id and version */
    struct reader letters = {reader.at, reader.at};
    while (read_fixed(&reader, 1))
        letters.end++;
    machine->code_factor = read_unsigned(&reader);
    machine->data_factor = read_signed(&reader);
    read_unsigned(&reader); /* the return address's register */
    machine->has_augmentation = read_fixed(&letters, 1) == 'z';
    if (machine->has_augmentation)
        read_augmentation(machine, letters, read_block(&reader));
    return reader;
}

/* `offset` 0 means that the register is not saved. */
static void set_saved(struct row *row, uint64_t reg, int64_t offset) {
    if (reg == DWARF_FRAME_POINTER) {
        row->saved_fp = offset;
        row->fp_is_lost = false;
    } else if (reg == DWARF_RETURN_ADDRESS) {
        row->return_is_usual = offset == -(int64_t)sizeof(void *);
    }
}

static void set_lost(struct row *row, uint64_t reg) {
    row->fp_is_lost |= reg == DWARF_FRAME_POINTER;
    row->return_is_usual &= reg != DWARF_RETURN_ADDRESS;
}

static void set_base(struct row *row, uint64_t reg) {
    row->base = reg == DWARF_STACK_POINTER   ? FRAME_AT_SP
                : reg == DWARF_FRAME_POINTER ? FRAME_AT_FP
                                             : FRAME_LAST;
}

static void set_base_expression(struct row *row, struct reader expression) {
    row->base = FRAME_LAST;
    if (read_fixed(&expression, 1) != OP_BREG_FP)
        return;
    row->offset = read_signed(&expression);
    if (bytes_left(expression) == 1 && *expression.at == OP_DEREF)
        row->base = FRAME_VIA_FP;
}

/* Runs an instruction that starts with a register. False if it is none that we know. */
static bool run_on_register(struct machine *machine, uint8_t code, struct reader *reader) {
    struct row *row = &machine->row;
    uint64_t reg = read_unsigned(reader);
    switch (code) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_SIGNED:
        set_saved(row, reg, read_varying(reader, code == CFA_OFFSET_SIGNED) * machine->data_factor);
        return true;
    case CFA_RESTORE_EXTENDED:
    case CFA_SAME_VALUE:
        set_saved(row, reg, 0);
        return true;
    case CFA_REGISTER:
        read_unsigned(reader);
        set_lost(row, reg);
        return true;
    case CFA_EXPRESSION:
        read_block(reader);
        set_lost(row, reg);
        return true;
    case CFA_UNDEFINED:
        set_lost(row, reg);
        return true;
    case CFA_DEFINE:
        set_base(row, reg);
        row->offset = read_unsigned(reader);
        return true;
    case CFA_DEFINE_SIGNED:
        set_base(row, reg);
        row->offset = (uint64_t)read_signed(reader) * machine->data_factor;
        return true;
    case CFA_DEFINE_REGISTER:
        set_base(row, reg);
        return true;
    default:
        return false;
    }
}

static bool run_one(struct machine *machine, struct reader *reader) {
    struct row *row = &machine->row;
    uint8_t code = *reader->at++, operand = code & CFA_OPERAND;
    switch (code > CFA_OPERAND ? code & ~CFA_OPERAND : code) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE:
        machine->location += operand * machine->code_factor;
        return true;
    case CFA_ADVANCE_1:
        machine->location += read_fixed(reader, 1) * machine->code_factor;
        return true;
    case CFA_ADVANCE_2:
        machine->location += read_fixed(reader, 2) * machine->code_factor;
        return true;
    case CFA_ADVANCE_4:
        machine->location += read_fixed(reader, 4) * machine->code_factor;
        return true;
    case CFA_OFFSET:
        set_saved(row, operand, read_unsigned(reader) * machine->data_factor);
        return true;
    case CFA_RESTORE:
        set_saved(row, operand, operand == DWARF_RETURN_ADDRESS ? -(int64_t)sizeof(void *) : 0);
        return true;
    case CFA_REMEMBER:
        machine->remembered[machine->depth++ % MAX_REMEMBERED] = *row;
        return machine->depth <= MAX_REMEMBERED;
    case CFA_RECALL:
        *row = machine->remembered[--machine->depth % MAX_REMEMBERED];
        return machine->depth < MAX_REMEMBERED;
    case CFA_DEFINE_OFFSET:
        row->offset = read_unsigned(reader);
        return true;
    case CFA_DEFINE_OFFSET_SIGNED:
        row->offset = (uint64_t)read_signed(reader) * machine->data_factor;
        return true;
    case CFA_DEFINE_EXPRESSION:
        set_base_expression(row, read_block(reader));
        return true;
    case CFA_ARGUMENTS_SIZE:
        read_unsigned(reader);
        return true;
    default:
        return run_on_register(machine, code, reader);
    }
}

static bool run_up_to(struct machine *machine, struct reader reader, uintptr_t address) {
    while (reader.at < reader.end && machine->location <= address)
        if (!run_one(machine, &reader))
            return false;
    return true;
}

/* A realigned frame keeps the caller's fp where its own points, which takes an expression. */
static struct frame_rule rule_of(const struct row *row) {
    struct frame_rule rule = {(int32_t)row->offset, (int16_t)row->saved_fp, row->base};
    bool fits = rule.offset == row->offset && rule.saved_fp == row->saved_fp;
    bool fp_is_known = !row->fp_is_lost || row->base == FRAME_VIA_FP;
    return fits && fp_is_known && row->return_is_usual ? rule : (struct frame_rule){0};
}

struct frame_rule frame_rule_at(const struct unwind_tables *tables, uintptr_t address) {
    struct frame_rule none = {.base = FRAME_LAST};
    struct reader own = open_entry(tables, find_description(tables, address));
    if (!bytes_left(own))
        return none;

    struct machine machine = {0};
    uintptr_t link = (uintptr_t)own.at;
    struct reader common = read_common(&machine, open_entry(tables, link - read_fixed(&own, 4)));
    machine.location = read_encoded(&own, machine.address_encoding);
    if (address - machine.location >=
        read_encoded(&own, machine.address_encoding & ENCODING_FORMAT))
        return none;
    if (machine.is_signal)
        return (struct frame_rule){.base = FRAME_SIGNAL};
    if (machine.has_augmentation)
        read_block(&own);
    return run_up_to(&machine, common, address) && run_up_to(&machine, own, address)
               ? rule_of(&machine.row)
               : none;
}
