/* SPDX-License-Identifier: GPL-2.0 */
/* The part of compat.h that needs the network headers, which are slow to compile. */
#ifndef HALFSYNC_COMPAT_NET_H
#define HALFSYNC_COMPAT_NET_H

#include <linux/netdevice.h>
#include <linux/slab.h>

#ifdef HAVE_ALLOC_NETDEV_DUMMY
#define free_netdev_dummy	free_netdev
#else
#define free_netdev_dummy	kfree
static inline struct net_device *alloc_netdev_dummy(int private_size)
{
	struct net_device *netdev = kmalloc(sizeof(*netdev) + private_size, GFP_KERNEL);

	if (netdev)
		init_dummy_netdev(netdev);
	return netdev;
}
#endif

#endif /* HALFSYNC_COMPAT_NET_H */
