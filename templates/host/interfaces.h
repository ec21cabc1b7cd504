/* What the glue in {{ file }} calls. Written by accport. */
#ifndef {{ guard }}
#define {{ guard }}

#include "accport.h"
{% for declaration in declarations %}
{%- for line in declaration %}
{{ line }}
{%- endfor %}
{%- endfor %}

#endif

