# Builds $(BUILD)/libdangzero.so. README.md describes the other targets.
BUILD ?= build
# Yours come after ours, so CFLAGS=-g keeps the optimisation and CFLAGS=-O0 drops it.
FLAGS := -O2 -g $(CFLAGS)
ARCH ?= $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

SOURCES := $(sort $(shell find src -name '*.c' ! -path 'src/arch/*') $(wildcard src/arch/$(ARCH)/*.c))
HEADERS := $(shell find src schema include tests -name '*.h')
OBJECTS := $(SOURCES:src/%.c=$(BUILD)/%.o)

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Isrc -Iinclude -I. -Wall -Wextra
# The runtime switches stacks, which a shadow stack would not allow.
CODE := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt -fno-strict-aliasing \
	-fno-stack-protector -fcf-protection=none -fasynchronous-unwind-tables -fdata-sections
# clang's link-time optimisation needs a linker plugin that is often not installed.
LTO := $(if $(findstring clang,$(shell $(CC) --version)),,-flto -flto-partition=one)
# The runtime's own calls of memcpy and the like pass their wrappers by: see interpose/strings.c.
BYPASS := $(shell sed -nE 's/^(PLAIN|SEARCH).([a-z_0-9]+),.*/-Wl,--wrap=\2/p' src/interpose/calls.def)
$(BUILD)/interpose/strings.o: LTO :=

# Linked aside and renamed, so that a running program keeps the library that it has. Sorting puts
# the small variables on a few pages, which spares each process some faults.
$(BUILD)/libdangzero.so: $(OBJECTS)
	$(CC) $(FLAGS) $(CODE) $(LTO) -shared -Wl,-z,now,-z,nodelete,-z,defs,-z,noexecstack \
		-Wl,--build-id,-Bsymbolic-functions,--sort-section=alignment $(BYPASS) $(LDFLAGS) \
		-o $@.$$$$ $^ && mv $@.$$$$ $@

$(BUILD)/%.o: src/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(FLAGS) $(CODE) $(LTO) -MMD -MP -c -o $@ $<

checked:
	@$(MAKE) BUILD=$(BUILD)/checked CPPFLAGS=-DCHECKED

# The tests link what they use of the lower layers; the rest is dropped unread.
TESTED := $(filter $(addprefix src/,base/% arch/% os/% run/% backend/% trace/%),$(SOURCES)) \
	src/heap/aliased/span.c src/finding/diagnose.c
TESTS := $(wildcard tests/*.c)
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/unit/%.o,$(TESTED) $(TESTS))
SANITIZE := -O1 -g -DCHECKED -ffunction-sections -fdata-sections -fno-strict-aliasing \
	-fsanitize=undefined -fno-sanitize-recover=all

test: $(BUILD)/unit/unit
	$< $(SEED)

$(BUILD)/unit/unit: $(UNIT_OBJECTS)
	$(CC) $(SANITIZE) -Wl,--gc-sections -o $@ $^

$(BUILD)/unit/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(SANITIZE) -MMD -MP -c -o $@ $<

lint:
	python3 tests/check_layers.py
	clang-format --dry-run --Werror $(SOURCES) $(TESTS) $(HEADERS)
	printf '%s\n' $(SOURCES) $(TESTS) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE)

clean:
	rm -rf $(BUILD)

.PHONY: checked test lint clean
-include $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d)
