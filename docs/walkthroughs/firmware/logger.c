// A data logger that keeps its latest readings in a ring buffer.
#include <stdbool.h>
#include <stdint.h>

struct Reading {
    uint8_t channel;
    uint32_t time;
    bool valid;
    int16_t value;
};

struct Uart {
    volatile uint8_t control;
    volatile uint32_t data;
    volatile uint8_t status;
};
#define UART ((struct Uart *)0x40004400)

struct Reading history[512];

void reset(void) {
    for (uint32_t time = 0;; time++) {
        struct Reading reading = {1, time, UART->status != 0, (int16_t)UART->data};
        history[time % 512] = reading;
    }
}
