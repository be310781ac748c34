// SPDX-License-Identifier: GPL-2.0
/*
 * Which CPU each line interrupts. A line's home is the CPU that it was given, at first or
 * through /proc/irq/N/smp_affinity. It leaves only while that CPU is offline.
 */
#include <linux/cpuhotplug.h>
#include <linux/interrupt.h>
#include <linux/irq.h>

#include "sim.h"

static enum cpuhp_state hotplug_state;

/* A CPU with several lines gets the first, and one with none keeps the one it had. */
static void find_local_lines(struct sim_device *device)
{
	for (u32 i = device->config->shards; i--;)
		WRITE_ONCE(device->local_line[READ_ONCE(device->lines[i].cpu)], i);
}

/* The irq_chip's callback. @cpus are online, and the descriptor's lock is held. */
int sim_set_affinity(struct irq_data *data, const struct cpumask *cpus, bool force)
{
	struct sim_line *line = irq_data_get_irq_chip_data(data);
	u32 old = line->cpu, cpu = cpumask_test_cpu(old, cpus) ? old : cpumask_first(cpus);

	/* If its timer is running on the old CPU, that passes the next interrupt on. */
	WRITE_ONCE(line->cpu, cpu);
	WRITE_ONCE(line->home, cpu);
	/* An interrupt's thread follows this mask. */
	irq_data_update_effective_affinity(data, cpumask_of(cpu));
	if (cpu != old)
		find_local_lines(line->device);
	return IRQ_SET_MASK_OK;
}

/* Left to the kernel, a line would go to any CPU, even an isolated one, and stay there. */
static int cpu_going_down(unsigned int cpu, struct hlist_node *node)
{
	struct sim_device *device = hlist_entry(node, struct sim_device, hotplug);
	u32 other = cpumask_any_but(cpu_online_mask, cpu), candidate;

	for_each_online_cpu(candidate) {
		if (candidate != cpu && cpumask_test_cpu(candidate, device->cpus)) {
			other = candidate;
			break;
		}
	}
	for_each_line(line, device) {
		u32 home = READ_ONCE(line->home);

		if (READ_ONCE(line->cpu) == cpu) {
			irq_set_affinity(line->irq, cpumask_of(other));
			WRITE_ONCE(line->home, home);
		}
	}
	return 0;
}

static int cpu_came_up(unsigned int cpu, struct hlist_node *node)
{
	struct sim_device *device = hlist_entry(node, struct sim_device, hotplug);

	for_each_line(line, device) {
		if (READ_ONCE(line->home) == cpu)
			irq_set_affinity(line->irq, cpumask_of(cpu));
	}
	return 0;
}

/* The lines have their interrupt numbers and first CPUs. */
void sim_place_lines(struct sim_device *device)
{
	for (u32 cpu = 0; cpu < nr_cpu_ids; cpu++)
		device->local_line[cpu] = cpu % device->config->shards;
	find_local_lines(device);
	for_each_line(line, device) {
		irq_set_affinity(line->irq, cpumask_of(line->home));
		cond_resched();
	}
	cpuhp_state_add_instance_nocalls(hotplug_state, &device->hotplug);
}

void sim_unplace_lines(struct sim_device *device)
{
	if (!hlist_unhashed(&device->hotplug))
		cpuhp_state_remove_instance_nocalls(hotplug_state, &device->hotplug);
}

int sim_module_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "halfsync/sim:online",
					    cpu_came_up, cpu_going_down);

	hotplug_state = state;
	return min(state, 0);
}

void sim_module_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
