// A library with public and private types, shared headers, twins, and signs of how many objects.
#include "api.h"

struct scratch { char a; long b; char c; };
struct session { char open; struct scratch *scratch; char dirty; };
int send(struct session *session, struct request *request) { return session && request; }

struct object { char tag; struct object *next; };
struct string { char tag; struct object *next; char hash; long length; char shared; };
struct table { char tag; struct object *next; char flags; char mode; long slots; int used; };

// Its best order keeps the run that it shares.
struct prefix { long id; int kind; };
struct message { long id; int kind; long length; int checksum; };

struct click { char type; long time; char button; };
struct scroll { char kind; long when; int delta; short axis; short device; };
union event { struct click click; struct scroll scroll; };

#define CODE(length) { char argc; void *names; char flags; char bytes[length]; }
struct code CODE(1);
static struct CODE(3) frozen_first __attribute__((used));
static struct CODE(5) frozen_second __attribute__((used));

struct packet { char kind; int length; char flags; char body[]; };
struct settings { char a; long double b; char c; long double d; char e; };
struct link { char colour; struct link *next; char rank; };
struct opcode { char code; long double cost; char width; };
static const struct opcode opcodes[200] __attribute__((used)) = {{1}};

static struct {
    struct string *string; struct table *table; struct prefix *prefix; struct message *message;
    union event *event; struct code *code; struct settings *settings; struct link *link;
    struct packet *packet;
} roots __attribute__((used));
