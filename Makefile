# SPDX-License-Identifier: BSD-2-Clause
VERSION := 0.2.0

PREFIX ?= /usr/local
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
CFLAGS ?= -O2 -g

LIBRARIES := libbpf libxdp libmnl libpcap libarchive json-c libprotobuf-c zlib inih ncursesw
# Not linked: see user/base/library.h.
LOADED_LIBRARIES := lapacke libmicrohttpd
TOOLS = $(firstword $(CC)) $(CLANG) $(BPFTOOL) pkg-config protoc-c

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
INCLUDES := -iquote . -iquote user -isystem $(BUILD)/bpf
DEFINES := -D_GNU_SOURCE -DXDPML_VERSION='"$(VERSION)"'
# Fused multiply-adds round differently, and a seed must give the same model everywhere.
HOST_FLAGS = -std=gnu17 -pthread -ffp-contract=off $(WARNINGS) $(INCLUDES) $(DEFINES) \
	$(CPPFLAGS) $(CFLAGS)
BPF_FLAGS := -std=gnu17 -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	$(if $(WERROR),-Werror) -iquote . -idirafter /usr/include/$(shell uname -m)-linux-gnu
LDLIBS += $(shell pkg-config --libs $(LIBRARIES)) -lcsv -llinear -lm

CLI_SOURCES := $(wildcard user/cli/*.c user/cli/*/*.c)
COMMAND_SOURCES := $(addprefix user/cli/,command.c option.c program.c)
CORE_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard user/*/*.c user/*/*/*.c))
SKELETONS := $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c tests/kernel/*.c))
BENCH_PROGRAMS := $(patsubst scripts/%.c,$(BUILD)/%,$(wildcard scripts/bench/*.c))
TRAFFIC := $(BUILD)/traffic
MODELS := $(wildcard models/*.bin)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
link = $(CC) $(HOST_FLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) \
	-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(LDLIBS)
archive = rm -f $@ && $(AR) qcs $@ $^

.PHONY: all programs test-programs sanitized-programs requirements demo test test-sanitizers \
	lint lint-built bench install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:

export BUILD
export XDPML = $(abspath $(BUILD)/xdpml)
MAKEFLAGS += --no-print-directory

all: $(BUILD)/xdpml

test-programs: all $(TRAFFIC) $(TEST_PROGRAMS)

programs: test-programs $(BENCH_PROGRAMS)

requirements:
	@for tool in $(TOOLS); do \
		command -v $$tool >/dev/null || lacks="$$lacks $${tool##*/}"; done; \
	for library in $(LIBRARIES) $(LOADED_LIBRARIES) $(LAB_LIBRARIES); do \
		pkg-config $$library 2>/dev/null || lacks="$$lacks $$library"; done; \
	$(CC) $(CPPFLAGS) -include csv.h -E - </dev/null >/dev/null 2>&1 || lacks="$$lacks libcsv"; \
	$(CC) $(CPPFLAGS) -include linear.h -E - </dev/null >/dev/null 2>&1 || lacks="$$lacks liblinear"; \
	[ -f $(ONNX_PROTO) ] || lacks="$$lacks onnx.proto"; \
	[ -z "$$lacks" ] || { echo "The build lacks:$$lacks"; scripts/setup.sh --list; exit 1; }

$(BUILD)/xdpml: $(call objects,$(CLI_SOURCES)) $(BUILD)/core.a
	$(link)

$(BUILD)/core.a: $(call objects,$(CORE_SOURCES))
	$(archive)

$(BUILD)/%.bpf.o: %.bpf.c | requirements
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MD -MP -c -o $@ $<

# Linking drops the DWARF and keeps the BTF. bpftool remarks on libxdp's section every time.
$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $(notdir $*)_bpf > $@ 2> $@.log || { cat $@.log >&2; false; }

# -MD does not see the files that the assembler embeds, so the last line adds them.
$(BUILD)/%.o: %.c | requirements $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -MD -MP -c -o $@ $<
	@! grep -qiE 'incbin|embed' $< || $(CC) $(HOST_FLAGS) -O0 -S -o - $< | \
		sed -n 's|.*\.incbin\s*"\([^"]*\)".*|$@: \1\n\1:|p' >> $(@:.o=.d)

# Each tests/unit/NAME.c and tests/kernel/NAME.c is a cmocka program.
$(BUILD)/tests/%: $(BUILD)/tests/%.o $(call objects,$(wildcard tests/support/*.c)) $(BUILD)/core.a
	$(link) -lcmocka

$(BUILD)/traffic: $(call objects,$(wildcard scripts/traffic/*.c) $(COMMAND_SOURCES)) $(BUILD)/core.a
	$(link)

# These need the traffic generator. The library comes again after the objects that use it.
FLOOD_PROGRAMS := $(BUILD)/bench/floods $(addprefix $(BUILD)/tests/unit/,guard learn rule)
$(FLOOD_PROGRAMS): $(call objects,scripts/traffic/kinds.c scripts/traffic/frame.c \
	scripts/bench/floods/trial.c)

$(BUILD)/bench/floods: $(call objects,scripts/bench/floods/rates.c)
$(addprefix $(BUILD)/bench/,xdp lattices per_feature networks): $(call objects,$(wildcard scripts/bench/xdp/*.c))
$(BUILD)/bench/networks: $(call objects,scripts/bench/networks/loops.c)

$(BUILD)/tests/kernel/state $(BUILD)/bench/state: $(BUILD)/scripts/traffic/frame.o
$(BUILD)/bench/sketch $(BUILD)/bench/state: $(BUILD)/tests/support/state_rig.o
$(BUILD)/bench/state: $(call objects,scripts/bench/state/driver.c)
$(BUILD)/bench/state: | $(BUILD)/scripts/bench/state/flood.bpf.o

$(BUILD)/bench/%: $(BUILD)/scripts/bench/%.o $(BUILD)/core.a
	@mkdir -p $(@D)
	$(link)

# $(call prepare,TARGETS[,JOBS]) installs a job's packages, then builds in a new make that finds them.
define prepare
	@scripts/setup.sh $(or $(2),$@)
	@echo "Building in $(BUILD)/"
	+@$(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(1)
endef

demo:
	$(call prepare,all $(TRAFFIC))
	@scripts/demo.sh

# ONLY names kinds of test or test files, benchmarks, or files to lint.
test:
	$(call prepare,test-programs)
	@scripts/run-tests.py $(ONLY)

# Left out: tests whose time goes to another program, or to waiting.
SLOW_TESTS := $(addprefix tests/,cli/test_tshark.py reference/test_accuracy.py cli/test_verilog.py \
	$(addprefix live/,lib.sh control.sh demo.sh guard.sh load.sh manual.sh shipping.sh spare.sh))
SANITIZED := unit kernel $(filter-out $(SLOW_TESTS),$(wildcard tests/*/test_*.py tests/live/*.sh))

sanitized-programs:
	$(MAKE) test-programs fuzzers $(WITH_SANITIZERS)

# A report must not pass for the exit status of a refusal.
test-sanitizers:
	@scripts/setup.sh sanitizers
	@ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) test $(WITH_SANITIZERS) ONLY="$(or $(ONLY),$(SANITIZED))"

bench:
	$(call prepare,all $(TRAFFIC) $(BENCH_PROGRAMS))
	@scripts/bench.sh $(ONLY)

lint:
	$(call prepare,lint-built)

lint-built: export HOST_FLAGS := $(HOST_FLAGS)
lint-built: export BPF_FLAGS := $(BPF_FLAGS)
lint-built: $(SKELETONS)
	@scripts/lint.sh $(ONLY)

# A folder's own .mk file may add to these two.
install:: all
	install -D $(BUILD)/xdpml $(DESTDIR)$(PREFIX)/bin/xdpml
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/xdpml/models $(MODELS)

uninstall::
	rm -f $(DESTDIR)$(PREFIX)/bin/xdpml
	rm -rf $(DESTDIR)$(PREFIX)/share/xdpml

clean:
	rm -rf $(BUILD)

include $(wildcard */*.mk */*/*.mk)
# Not those of the builds inside this one, which another make may be writing.
-include $(shell find $(addprefix $(BUILD)/,bpf lab scripts tests user) -name '*.d' 2>/dev/null)
