/* Another type of the same name as one in kernel.c. */
struct irq_info { char chip; long mask; } second_irq;
struct device { struct irq_info info; } device;
