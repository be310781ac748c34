// SPDX-License-Identifier: GPL-2.0
/*
 * Real interrupts from pretend hardware.
 *
 * Each line is a Linux IRQ behind our own irq_chip. It is level-triggered: it
 * interrupts for as long as it is unmasked and its FIFO holds events. The hardirq
 * context is borrowed from whichever of three sources can get there first:
 *
 *   the timer     for the generator, and for an interrupt that has to wait
 *   the doorbell  an irq_work, for an event written on the line's own CPU
 *   the call      an IPI, from any other CPU
 */
#include <linux/irq.h>
#include <linux/irqdomain.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "common/compat.h"
#include "common/meter.h"
#include "common/trace.h"
#include "sim.h"

#define TIMER_MODE	HRTIMER_MODE_ABS_PINNED_HARD

#define MASKED_BY_CHIP		BIT(0)
#define MASKED_BY_DRIVER	BIT(1)

/* Interrupts are off, so no CPU can finish going offline meanwhile. */
static u32 target_cpu(const struct sim_line *line)
{
	u32 cpu = READ_ONCE(line->cpu);

	return likely(cpu_online(cpu)) ? cpu : cpumask_first(cpu_online_mask);
}

/* Has deliver() called by @when_ns. @now_ns is 0 if the caller has not read the clock. */
static void schedule_delivery(struct sim_line *line, u64 when_ns, u64 now_ns)
{
	u32 cpu;

	lockdep_assert_held(&line->lock);
	if (line->in_service || line->calling || line->waiting || line->dead ||
	    when_ns == ARRIVALS_NEVER)
		return;
	when_ns = max(when_ns, line->quiet_until_ns);
	if (line->armed_ns && line->armed_ns <= when_ns)
		return;

	cpu = target_cpu(line);
	if (cpu != smp_processor_id()) {
		line->calling = true;
		smp_call_function_single_async(cpu, &line->call);
	} else if (when_ns <= (now_ns ?: ktime_get_ns())) {
		irq_work_queue(&line->doorbell);
	} else {
		line->armed_ns = when_ns;
		hrtimer_start(&line->timer, when_ns, TIMER_MODE);
	}
}

static bool is_asserted(const struct sim_line *line)
{
	return line->raised || line->fifo.count;
}

/* Makes sure that the line's next interrupt is on its way, if it is to have one. */
void sim_update_line(struct sim_line *line, u64 now_ns)
{
	if (!line->masked)
		schedule_delivery(line, is_asserted(line) ? 1 : sim_next_due(line), now_ns);
}

/* Counted here and not by the top half, so that one which misbehaves cannot hide it. */
static void count_top_half(struct sim_line *line, u64 from_ns, u64 to_ns)
{
	line->unacknowledged += line->acknowledged != line->interrupts;
	line->top_half_ns += to_ns - from_ns;
	line->top_half_max_ns = max(line->top_half_max_ns, to_ns - from_ns);
	if (line->device->top_half_ran)
		line->device->top_half_ran(line, from_ns, to_ns);
}

/* Runs the line's handler, if it should run here and now. Called with the lock. */
static void deliver(struct sim_line *line, u64 due_ns, bool has_turn)
{
	u64 now_ns, end_ns;

	meter_claim();
	if (line->masked || line->in_service || line->waiting || line->dead)
		return;
	now_ns = ktime_get_ns();
	sim_advance(line, now_ns);
	/* The idle loop and a dying CPU run pending calls outside hardirq context. */
	if (!is_asserted(line) || now_ns < line->quiet_until_ns || !in_hardirq() ||
	    target_cpu(line) != smp_processor_id())
		return sim_update_line(line, now_ns);

	if (unlikely(pace_must_wait(now_ns)) && !has_turn) {
		line->waiting = true;
		return pace_wait(&line->turn);
	}

	line->raised = true;
	line->in_service = true;
	line->interrupts++;
	raw_spin_unlock(&line->lock);

	generic_handle_domain_irq(line->device->domain, line->index);

	raw_spin_lock(&line->lock);
	line->in_service = false;
	end_ns = ktime_get_ns();
	count_top_half(line, now_ns, end_ns);
	line->quiet_until_ns = pace_interrupt(due_ns ?: now_ns, now_ns, end_ns);
	/*
	 * Keep the timer going even if the handler masked the line. If that lasts, it
	 * costs one idle tick. If not, unmasking costs nothing, as in hardware.
	 */
	if (line->masked)
		schedule_delivery(line, sim_next_due(line), now_ns);
	else
		sim_update_line(line, now_ns);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct sim_line *line = container_of(timer, struct sim_line, timer);
	u64 due_ns;

	raw_spin_lock(&line->lock);
	due_ns = line->armed_ns;
	line->armed_ns = 0;
	deliver(line, due_ns, false);
	raw_spin_unlock(&line->lock);
	return HRTIMER_NORESTART;
}

static void turn_came(struct pace_turn *turn, u64 due_ns)
{
	struct sim_line *line = container_of(turn, struct sim_line, turn);

	raw_spin_lock(&line->lock);
	line->waiting = false;
	deliver(line, due_ns, true);
	raw_spin_unlock(&line->lock);
}

static void doorbell_rang(struct irq_work *work)
{
	struct sim_line *line = container_of(work, struct sim_line, doorbell);

	meter_interrupt_begin();
	raw_spin_lock(&line->lock);
	deliver(line, 0, false);
	raw_spin_unlock(&line->lock);
	meter_interrupt_end();
}

static void call_arrived(void *data)
{
	struct sim_line *line = data;

	meter_interrupt_begin();
	raw_spin_lock(&line->lock);
	line->calling = false;
	deliver(line, 0, false);
	raw_spin_unlock(&line->lock);
	meter_interrupt_end();
}

/* The first thing that a top half does. */
void sim_ack(struct sim_line *line)
{
	bool hard = in_hardirq();
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->raised = false;
	line->acknowledged = line->interrupts;
	line->interrupts_in_hardirq += hard;
	line->acked_ns = ktime_get_ns();
	line->acked_on = (struct sim_origin) { smp_processor_id(), hard ? HALFSYNC_IRQ_HARD : 0 };
	trace_halfsync_interrupt(line->device->name, line->index, line->interrupts);
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Interrupts for the events that were posted without it. */
void sim_ring(struct sim_line *line)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	sim_update_line(line, 0);
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Its caller may hold locks that the handler needs, so an unmask only arranges a delivery. */
static void set_masked(struct sim_line *line, u8 by, bool masked)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->masked = masked ? line->masked | by : line->masked & ~by;
	trace_halfsync_line(line->device->name, line->index, line->masked);
	sim_update_line(line, 0);
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* The device's own mask register, which is cheaper to write than disable_irq() is to call. */
void sim_mask(struct sim_line *line, bool masked)
{
	set_masked(line, MASKED_BY_DRIVER, masked);
}

static void chip_mask(struct irq_data *data)
{
	set_masked(irq_data_get_irq_chip_data(data), MASKED_BY_CHIP, true);
}

static void chip_unmask(struct irq_data *data)
{
	set_masked(irq_data_get_irq_chip_data(data), MASKED_BY_CHIP, false);
}

/* deliver() looks at the line again when the flow handler returns. */
static void chip_eoi(struct irq_data *data)
{
}

static const struct irq_chip sim_chip = {
	.name = "halfsync",
	.irq_mask = chip_mask,
	.irq_unmask = chip_unmask,
	.irq_eoi = chip_eoi,
	.irq_set_affinity = sim_set_affinity,
	.flags = IRQCHIP_SKIP_SET_WAKE,
};

static int domain_map(struct irq_domain *domain, unsigned int irq, irq_hw_number_t index)
{
	struct sim_device *device = domain->host_data;
	struct sim_line *line = &device->lines[index];

	irq_set_chip_data(irq, line);
	irq_set_chip_and_handler_name(irq, &sim_chip, handle_fasteoi_irq, "level");
	/* Level: no replays from a tasklet. Unlazy: disable_irq() masks at once. */
	irq_modify_status(irq, IRQ_NOREQUEST, IRQ_LEVEL | IRQ_DISABLE_UNLAZY | IRQ_MOVE_PCNTXT);
	return 0;
}

static const struct irq_domain_ops domain_ops = {
	.map = domain_map,
};

static void init_line(struct sim_device *device, struct sim_line *line, u64 now_ns)
{
	const struct halfsync_config *config = device->config;

	line->device = device;
	line->index = line - device->lines;
	line->home = cpumask_nth(line->index % cpumask_weight(device->cpus), device->cpus);
	line->cpu = line->home;
	raw_spin_lock_init(&line->lock);
	line->seq = config->first_seq;
	line->masked = MASKED_BY_CHIP;
	line->time_zero_ns = now_ns;
	line->paused_ns = now_ns;
	arrivals_init(&line->arrivals, device->schedule, line->index);
	hrtimer_setup(&line->timer, timer_fired, CLOCK_MONOTONIC, TIMER_MODE);
	INIT_LIST_HEAD(&line->turn.link);
	line->turn.begin = turn_came;
	line->doorbell = IRQ_WORK_INIT_HARD(doorbell_rang);
	INIT_CSD(&line->call, call_arrived, line);
}

static int map_line(struct sim_line *line)
{
	struct irq_affinity_desc affinity = {};

	cpumask_set_cpu(line->cpu, &affinity.mask);
	line->irq = irq_create_mapping_affinity(line->device->domain, line->index, &affinity);
	return line->irq ? 0 : -ENOMEM;
}

static void free_lines(struct sim_device *device)
{
	kfree(device->local_line);
	vfree(device->lines);
}

/* Builds a device whose fields up to @cpus are set. Its generator starts paused. */
int sim_create(struct sim_device *device)
{
	const struct halfsync_config *config = device->config;
	u64 now_ns = ktime_get_ns();
	int err;

	for (u32 i = 0; i < sizeof(device->pattern); i++)
		device->pattern[i] = i;
	device->lines = vzalloc(array_size(config->shards, sizeof(*device->lines)));
	device->local_line = kcalloc(nr_cpu_ids, sizeof(*device->local_line), GFP_KERNEL);
	if (!device->lines || !device->local_line) {
		free_lines(device);
		return -ENOMEM;
	}
	for_each_line(line, device) {
		init_line(device, line, now_ns);
		cond_resched();
	}

	device->domain = irq_domain_create_linear(NULL, config->shards, &domain_ops, device);
	err = device->domain ? 0 : -ENOMEM;
	for_each_line(line, device)
		err = err ?: sim_alloc_descriptors(line) ?: map_line(line);
	if (err)
		sim_destroy(device);
	else
		sim_place_lines(device);
	return err;
}

/* Returns false while a cross-CPU call has yet to arrive. */
static bool kill_line(struct sim_line *line)
{
	bool calling;

	raw_spin_lock_irq(&line->lock);
	line->dead = true;
	pace_cancel(&line->turn);
	calling = line->calling;
	raw_spin_unlock_irq(&line->lock);
	return !calling;
}

/* The interrupts must have been freed. */
void sim_destroy(struct sim_device *device)
{
	sim_unplace_lines(device);
	for_each_line(line, device) {
		while (!kill_line(line))
			cpu_relax();
	}
	/* A dead line starts nothing new. Wait for the calls and turns under way to return. */
	kick_all_cpus_sync();

	for_each_line(line, device) {
		hrtimer_cancel(&line->timer);
		irq_work_sync(&line->doorbell);
		irq_dispose_mapping(line->irq);
		sim_free_descriptors(line);
	}
	if (device->domain)
		irq_domain_remove(device->domain);
	free_lines(device);
}
