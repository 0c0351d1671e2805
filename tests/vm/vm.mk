# SPDX-License-Identifier: BSD-2-Clause
# The tests that need a kernel, under Debian's kernels in QEMU.
KERNELS := 6.1 6.12
VERIFIER := tests/kernel/verifier
CLANG_19_TEST := $(BUILD)/clang-19/$(VERIFIER)
CLANG_19_FILTER := $(BUILD)/clang-19/user/xdp/program.o
ARM64_TESTS := $(addprefix $(BUILD)/arm64/,$(VERIFIER) tests/kernel/lists)

# The longest come first, so that no core is left waiting at the end.
VM_TESTS := $(foreach test,kernel $(CLANG_19_TEST) tests/vm/live.sh tests/live/devices.sh,$(KERNELS:=:$(test))) \
	$(ARM64_TESTS:%=6.1-arm64:%) $(KERNELS:=+hardened:$(VERIFIER).c) 6.1:tests/live/systemd.sh

.PHONY: test-vm vm-programs vm-clang-19 vm-arm64 vm-kernels

test-vm:
	$(call prepare,vm-programs,test vm)
	@tests/vm/run.sh $(or $(ONLY),$(VM_TESTS))

vm-programs: programs vm-kernels vm-clang-19 vm-arm64

vm-kernels:
	for kernel in $(KERNELS); do scripts/vm/fetch.sh $$kernel >/dev/null || exit; done

# Only the file that embeds the filter differs.
vm-clang-19: programs
	$(MAKE) BUILD=$(BUILD)/clang-19 CLANG=clang-19 $(CLANG_19_FILTER)
	@mkdir -p $(dir $(CLANG_19_TEST))
	$(CC) $(HOST_FLAGS) $(LDFLAGS) -o $(CLANG_19_TEST) $(CLANG_19_FILTER) $(BUILD)/$(VERIFIER).o \
		$(call objects,$(wildcard tests/support/*.c)) $(BUILD)/core.a $(LDLIBS) -lcmocka

vm-arm64:
	root=$$(scripts/vm/fetch.sh 6.1-arm64)/root && \
	$(MAKE) BUILD=$(BUILD)/arm64 CC=aarch64-linux-gnu-gcc CFLAGS="-O1 --sysroot=$$root" \
		$(ARM64_TESTS)
