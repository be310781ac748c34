/* SPDX-License-Identifier: GPL-2.0 */
/* Pictures of saved results. */
#ifndef PLOT_H
#define PLOT_H

#include "canvas.h"

/* Chooses the kind of picture that suits the documents. Exits if none does. */
void plot_draw(const struct plot *plot);

#endif /* PLOT_H */
