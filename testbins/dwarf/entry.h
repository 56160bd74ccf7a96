typedef struct { char tag; double value; char flag; } Entry;
