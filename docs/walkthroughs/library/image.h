struct ImageOptions {
    int width;
    int height;
};

struct Image;

struct Image *image_open(const struct ImageOptions *options);
long image_pixels(const struct Image *image);
