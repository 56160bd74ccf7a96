struct Left;
struct Link { struct Left *to; } left;
