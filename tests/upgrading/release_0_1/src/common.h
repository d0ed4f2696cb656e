// Shared by the programs.
typedef struct { int low, high; } Band;

int limited(int x, Band band) { return clamp(x, band.low, band.high); }
