#include "image.h"

#include <stdlib.h>

struct Image {
    long pixels;
};

struct Image *image_open(const struct ImageOptions *options) {
    struct Image *image = calloc(1, sizeof *image);
    if (image) image->pixels = (long)options->width * options->height;
    return image;
}

long image_pixels(const struct Image *image) { return image->pixels; }
