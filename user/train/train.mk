# SPDX-License-Identifier: BSD-2-Clause
# A square root that may set errno is taken one number at a time.
$(BUILD)/user/train/adam.o: HOST_FLAGS += -fno-math-errno
