struct Packet { char first; int second; char third; } packet;
_Static_assert(sizeof packet == 12, "");
