/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pretend hardware: a device with one interrupt line and one FIFO per shard.
 *
 *   generator.c    how the events of a schedule arrive
 *   fifo.c         how events enter and leave the device
 *   descriptors.c  the memory that events live in, and who has it
 *   payloads.c     the memory that writers add to that
 *   line.c         how a line interrupts
 *   pace.c         how much of a CPU the interrupts may take
 *   affinity.c     which CPU it interrupts
 *
 * Unless a function says that it sleeps, any context may call it.
 */
#ifndef HALFSYNC_SIM_H
#define HALFSYNC_SIM_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/llist.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "common/arrivals.h"
#include "pace.h"

struct irq_data;
struct irq_domain;

/**
 * struct sim_event - a descriptor, which the device fills and the driver returns
 * @link: in the FIFO, in a &struct sim_batch or in a free list
 * @line: its line; constant
 * @index: within its pool; constant
 * @seq: its number within the line
 * @id: which of the schedule's events it is
 * @due_ns: when it arrived, or should have
 * @written_ns: when a writer put it in the device
 * @irq_ns: when the driver came for it
 * @origin: the CPU on which it did so, and in what context
 * @length: bytes of payload
 * @buffer_size: bytes of @buffer
 * @flags: %HALFSYNC_KEYED, %HALFSYNC_URGENT, %HALFSYNC_WRITTEN
 * @tenant: whose it is
 * @epoch: see sim_set_epoch()
 * @crc: for the handler
 * @start_ns: for the handler
 * @key: with %HALFSYNC_KEYED
 * @tag: for the writer
 * @buffer: a written event's payload, or NULL; see payloads.c
 * @ending: for the record of how it ended
 * @priv: the device's @priv_size bytes, zero at first, for whoever reads the device
 *
 * One party owns a descriptor at a time, and needs no lock for it.
 */
struct sim_event {
	struct llist_node link;
	struct sim_line *line;
	u32 index;
	u64 seq;
	u64 id;
	u64 due_ns;
	u64 written_ns;
	u64 irq_ns;
	struct sim_origin {
		u16 cpu;
		u16 flags;	/* HALFSYNC_POLLED, HALFSYNC_IRQ_HARD */
	} origin;
	u16 length;
	u16 buffer_size;
	u8 flags;
	u8 tenant;
	u8 epoch;
	u32 crc;
	u64 start_ns;
	u64 key;
	u64 tag;
	u8 *buffer;
	struct sim_ending {
		struct list_head held;
		u64 done_ns;
		u32 pid;
		u16 cpu;
		u8 status;
		u8 flags;
	} ending;
	u64 priv[];
};

static inline void *sim_priv(struct sim_event *event)
{
	return event->priv;
}

static inline struct sim_event *sim_event_of(void *priv)
{
	return container_of(priv, struct sim_event, priv);
}

/* Events, oldest first. The last one's next pointer means nothing. */
struct sim_batch {
	struct llist_node *first;
	struct llist_node *last;
	u32 count;
};

/* Takes the first event off a batch that has one. */
static inline struct sim_event *sim_batch_pop(struct sim_batch *batch)
{
	struct llist_node *node = batch->first;

	batch->first = node->next;
	batch->count--;
	return container_of(node, struct sim_event, link);
}

/* Descriptors return to @returned locklessly, and move to @free under the lock. */
struct sim_pool {
	struct llist_node *free;
	void **chunks;
	struct llist_head returned ____cacheline_aligned;
};

/* Reasons for one call of the device's notify callback. */
#define SIM_NOTIFY_ROOM		BIT(0)	/* the FIFO has room again */
#define SIM_NOTIFY_RETURN	BIT(1)	/* a descriptor was recycled */
#define SIM_NOTIFY_LAST		BIT(2)	/* the last event of an epoch was retired */

struct sim_line {
	/* Constant. */
	struct sim_device *device;
	void *owner;
	u32 index;
	u32 irq;
	u64 __percpu *retired;		/* two counts, by epoch */

	/* See affinity.c. Anybody may read them. */
	u32 cpu;
	u32 home;

	/* Guards the rest, with interrupts off. Nests inside the irq descriptor's. */
	raw_spinlock_t lock;
	struct sim_batch fifo;
	u32 reserved;			/* FIFO slots promised to writers */
	u32 written;			/* a writer's event is among this many first ones */
	struct arrivals arrivals;
	u64 overflow_at;		/* the next generated event to be lost, if known */
	u64 time_zero_ns;			/* time zero of the arrivals */
	u64 paused_ns;			/* when the generator was paused, or zero */
	bool closed;
	u64 seq;
	u32 epoch;
	u64 accepted[2];		/* by epoch */
	u64 offered;
	u64 overrun;
	u64 offered_by[HALFSYNC_MAX_TENANTS];

	u8 masked;			/* by the irq_chip, by sim_mask(), or both */
	bool raised;			/* wants an acknowledgement, even if empty */
	bool in_service;		/* its handler is running */
	bool calling;			/* the cross-CPU call is on its way */
	bool waiting;			/* for its turn */
	bool dead;
	u64 armed_ns;			/* when the timer will fire, or zero */
	u64 quiet_until_ns;
	u64 acked_ns;			/* of an interrupt that no read has followed */
	struct sim_origin acked_on;
	u64 interrupts;
	u64 interrupts_in_hardirq;
	u64 acknowledged;		/* the number of the last interrupt that was */
	u64 unacknowledged;
	u64 top_half_ns;
	u64 top_half_max_ns;
	struct hrtimer timer;
	struct pace_turn turn;
	struct irq_work doorbell;
	call_single_data_t call;

	/* Lockless. */
	struct sim_pool pools[2];	/* for the generator, and for writers */
	atomic_t asked;			/* SIM_NOTIFY_* */
	atomic_t held_by[HALFSYNC_MAX_TENANTS];
	struct delayed_work trim;	/* frees the payloads' buffers */
} ____cacheline_aligned;

/**
 * struct sim_device - the device; constant once sim_create() returns
 * @name: for the trace events, %HALFSYNC_NAME_SIZE bytes
 * @config: the pipeline's settings
 * @descriptors: how many each pool has
 * @quota: if not zero, events that one tenant may have in flight on one line
 * @prepaid: the largest payloads have been taken from the module's budget already
 * @notify: called, in any context, for what sim_ask_notify() asked about
 * @top_half_ran: if set, called in the hardirq after each run of a top half
 * @schedule: the load
 * @priv_size: see &struct sim_event
 * @cpus: the lines take these in turn
 * @local_line: for each CPU, the index of a line that interrupts it, if any does.
 *	It changes as lines move.
 * @hotplug: on the list of devices whose lines move as CPUs come and go
 * @domain: maps lines to Linux interrupt numbers
 * @lines: config->shards of them
 * @pattern: bytes that count up; a generated payload is a window into them
 */
struct sim_device {
	const char *name;
	const struct halfsync_config *config;
	u32 descriptors;
	u32 quota;
	bool prepaid;
	void (*notify)(struct sim_line *line);
	void (*top_half_ran)(struct sim_line *line, u64 from_ns, u64 to_ns);
	const struct schedule *schedule;
	u32 priv_size;
	const struct cpumask *cpus;
	u16 *local_line;
	struct hlist_node hotplug;
	struct irq_domain *domain;
	struct sim_line *lines;
	u8 pattern[HALFSYNC_MAX_PAYLOAD + 256];
};

#define for_each_line(line, device) \
	for (struct sim_line *line = (device)->lines; \
	     line < (device)->lines + (device)->config->shards; line++)

/* When the generator next has an event, on the kernel's clock. */
static inline u64 sim_next_due(const struct sim_line *line)
{
	if (line->paused_ns || line->arrivals.next_ns == ARRIVALS_NEVER)
		return ARRIVALS_NEVER;
	return line->time_zero_ns + line->arrivals.next_ns;
}

/* line.c. The first two sleep. */
int sim_create(struct sim_device *device);
void sim_destroy(struct sim_device *device);
void sim_ack(struct sim_line *line);
void sim_mask(struct sim_line *line, bool masked);
void sim_ring(struct sim_line *line);
void sim_update_line(struct sim_line *line, u64 now_ns);

/* affinity.c. All but the first sleep. */
int sim_set_affinity(struct irq_data *data, const struct cpumask *cpus, bool force);
void sim_place_lines(struct sim_device *device);
void sim_unplace_lines(struct sim_device *device);
int sim_module_init(void);
void sim_module_exit(void);

/* generator.c */
void sim_advance(struct sim_line *line, u64 now_ns);
void sim_lock_caught_up(struct sim_line *line) __acquires(&line->lock);
void sim_reply(struct sim_line *line);
void sim_run(struct sim_line *line, u64 now_ns);
void sim_pause(struct sim_line *line, u64 now_ns);

/* fifo.c. sim_close() and sim_add_stats() sleep. */
struct sim_batch sim_read(struct sim_line *line, u32 budget);
void sim_close(struct sim_line *line);
struct sim_event *sim_reserve(struct sim_line *line, u32 tenant);
void sim_unreserve(struct sim_event *event);
int sim_check_room(struct sim_line *line, u32 tenant);
s64 sim_post(struct sim_event *event, bool ring);
int sim_bypass(struct sim_event *event);
void sim_count_offer(struct sim_line *line, u32 tenant, int change);
bool sim_withholds_written(struct sim_line *line);
void sim_add_stats(struct sim_line *line, struct halfsync_stats *stats);

/* descriptors.c. The first two sleep. */
int sim_alloc_descriptors(struct sim_line *line);
void sim_free_descriptors(struct sim_line *line);
u64 sim_line_bytes(const struct sim_device *device);
struct sim_event *sim_descriptor(struct sim_line *line, bool written, u32 index);
u32 sim_index_of(const struct sim_event *event);
void sim_ask_notify(struct sim_line *line, int what);
void sim_notify_if_asked(struct sim_line *line, int what);
void sim_retire(struct sim_event *event);
void sim_recycle(struct sim_event *event);
void sim_release(struct sim_event *event);
void sim_set_epoch(struct sim_line *line, u32 epoch);
u64 sim_in_flight(struct sim_line *line, u32 epoch);

/* payloads.c */
const u8 *sim_payload(const struct sim_event *event);
int sim_grow_buffer(struct sim_event *event);
void sim_init_payloads(struct sim_line *line);
void sim_free_payloads(struct sim_line *line);

#endif /* HALFSYNC_SIM_H */
