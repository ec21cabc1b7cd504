/* The types and the inline function that both files share. */
typedef struct body { double mass; struct body *partner; } body;
enum unit { GRAM = 1, KILOGRAM = 1000 };
extern double gravity, lifts[];
static inline double grams(const body *b) { return b->mass * KILOGRAM; }
double weight(body b, int planet);
