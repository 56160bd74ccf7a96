struct detail { char kind; long size; char state; };
struct request { char method; struct detail *detail; char flags; };
struct session;

int send(struct session *, struct request *);
