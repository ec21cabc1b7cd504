// Device code for {{ unit_name }}, translated from OpenACC by accport.
{%- for header in headers %}
#include "accport/{{ header }}"
{%- endfor %}
{%- for startup in startups %}
{%- if loop.first %}
{% endif %}
extern "C" void {{ startup }}();
{%- endfor %}

namespace accport::generated {
{%- if !records.is_empty() || !declared_records.is_empty() %}

namespace {
{%- for name in declared_records %}
{{ name }};
{%- endfor %}
{%- for record in records %}

{{ record.head }} {
{%- for field in record.fields %}
  {{ field }};
{%- endfor %}
};
{%- endfor %}

}  // namespace
{%- endif %}
{%- for startup in startups %}

static const Startup {{ startup }}_hook(::{{ startup }});
{%- endfor %}
{%- for function in functions %}

{{ function }}
{%- endfor %}

}  // namespace accport::generated

