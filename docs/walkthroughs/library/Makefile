libimage.so: image.c image.h
	gcc -O2 -g -shared -fPIC image.c -o libimage.so
