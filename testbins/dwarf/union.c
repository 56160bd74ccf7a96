union Narrow { long long bits : 7; char other; } narrow;
