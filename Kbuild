# SPDX-License-Identifier: GPL-2.0

obj-m += halfsync.o

include $(src)/module/queue/Kbuild.include

halfsync-y := $(addprefix module/, \
	common/budget.o common/trace.o common/values.o common/waker.o \
	sim/affinity.o sim/descriptors.o sim/fifo.o sim/generator.o sim/line.o \
	sim/pace.o sim/payloads.o \
	mechanisms/attach.o mechanisms/top_half.o mechanisms/bottom_half.o mechanisms/halfsync.o \
	mechanisms/children.o mechanisms/atomic.o mechanisms/fifo.o \
	mechanisms/inline.o mechanisms/oneshot.o mechanisms/settings.o \
	mechanisms/threads.o mechanisms/writers.o \
	mechanisms/leader_followers.o mechanisms/per_event.o \
	driver/chardev.o driver/config.o driver/config_load.o \
	driver/debugfs.o driver/handler.o driver/history.o driver/worst.o \
	driver/lifecycle.o driver/load.o driver/main.o driver/params.o driver/pipeline.o driver/records.o \
	driver/rings.o driver/stats.o driver/submit.o)
halfsync-$(CONFIG_TRACEPOINTS) += module/common/meter.o module/common/probes.o
halfsync-y += $(addprefix module/queue/,$(halfsync-sources:.c=.o) exports.o)
halfsync-$(CONFIG_NET) += module/mechanisms/napi.o

subdir-ccflags-y += -I$(src)/module
# The tracing headers include queue_trace.h again, by its name alone.
CFLAGS_module/queue/queue.o += -I$(src)/module/queue
subdir-ccflags-y += '-Dpr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# $(call have,HEADER,WORD,MACRO): the probes that module/common/compat.h acts on.
have = $(shell grep -qw $(2) $(srctree)/include/linux/$(1) && echo -DHAVE_$(3))
compat-flags := $(call have,netdevice.h,alloc_netdev_dummy,ALLOC_NETDEV_DUMMY) \
		$(call have,../trace/events/timer.h,'ktime_t now',TRACE_TIME_BY_VALUE) \
		$(call have,irq.h,IRQ_MOVE_PCNTXT,IRQ_MOVE_PCNTXT) \
		$(call have,workqueue.h,WQ_PERCPU,WQ_PERCPU) \
		$(call have,workqueue.h,system_bh_wq,SYSTEM_BH_WQ) \
		$(call have,kernel_stat.h,kcpustat_idle_dyntick,SAMPLED_IDLE)
subdir-ccflags-y += $(compat-flags)

# scripts/build sets these two.
obj-$(HALFSYNC_EXTRAS:y=m) += module/samples/ selftests/kunit/ selftests/modules/
ifneq ($(HALFSYNC_COVERAGE),)
GCOV_PROFILE := y
endif
