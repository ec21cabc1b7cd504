! What the glue in {{ file }} calls. Written by accport.
module {{ name }}
  use, intrinsic :: iso_c_binding
  implicit none
{%- for intrinsic in intrinsics %}
  intrinsic :: {{ intrinsic }}
{%- endfor %}

  interface
{%- for procedure in procedures %}
{%- if !loop.first %}
{% endif %}
{%- for line in procedure %}
{{ line }}
{%- endfor %}
{%- endfor %}
  end interface
{%- if !object_ranks.is_empty() %}
{% include "host/objects.f90" %}
{%- endif %}
end module {{ name }}

