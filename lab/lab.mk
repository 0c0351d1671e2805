# SPDX-License-Identifier: BSD-2-Clause
# xdpml-lab is a program of its own, so that the filter that runs as root stays small.
LAB_LIBRARIES := libsodium
LAB_SKELETONS := $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(wildcard lab/*/*.bpf.c))
LAB_OBJECTS := $(call objects,$(filter-out %.bpf.c,$(wildcard lab/*/*.c)))
LAB_TOOLS := $(filter $(addprefix $(BUILD)/,tests/unit/lab_% tests/kernel/lab_% bench/lab_%),\
	$(TEST_PROGRAMS) $(BENCH_PROGRAMS)) \
	$(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/lab_*.c))

# Skeletons are included as <FOLDER/NAME.skel.h>, and headers as "lab/FOLDER/NAME.h".
INCLUDES += -isystem $(BUILD)/lab
lint-built: export HOST_FLAGS += -isystem $(BUILD)/lab

all: $(BUILD)/xdpml-lab
lint-built: $(LAB_SKELETONS)
$(LAB_OBJECTS): | $(LAB_SKELETONS)

$(BUILD)/lab.a: $(LAB_OBJECTS) $(call objects,$(COMMAND_SOURCES) user/cli/train.c $(wildcard user/cli/common/*.c))
	$(archive)

$(BUILD)/xdpml-lab: $(BUILD)/lab/main.o
	$(link)

$(BUILD)/xdpml-lab $(LAB_TOOLS): $(BUILD)/lab.a $(BUILD)/core.a
$(BUILD)/xdpml-lab $(LAB_TOOLS): LDLIBS += $(shell pkg-config --libs $(LAB_LIBRARIES))

install:: all
	install -D $(BUILD)/xdpml-lab $(DESTDIR)$(PREFIX)/bin/xdpml-lab

uninstall::
	rm -f $(DESTDIR)$(PREFIX)/bin/xdpml-lab

# gcc vectorises the rival's sums only when asked.
$(BUILD)/scripts/bench/lab_aggregate.o: HOST_FLAGS += -O3
$(BUILD)/bench/lab_serve: | $(BUILD)/scripts/bench/lab_serve/count.bpf.o
