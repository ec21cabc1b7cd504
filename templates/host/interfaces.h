/* What the glue in {{ file }} calls. Written by accport. */
#ifndef {{ guard }}
#define {{ guard }}

#include "accport.h"

/* The full expansion of the arguments, as a string. */
#define ACCPORT_QUOTE(...) #__VA_ARGS__
#define ACCPORT_TEXT(...) ACCPORT_QUOTE(__VA_ARGS__)
{% for declaration in declarations %}
{%- for line in declaration %}
{{ line }}
{%- endfor %}
{%- endfor %}

#endif

