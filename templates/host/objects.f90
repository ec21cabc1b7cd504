
  interface
    type(c_ptr) function accport_address(object) bind(c)
      import
      type(*), target :: object
    end function
  end interface

contains
{%- for rank in object_ranks %}
{%- let any = self.each(rank, ":") %}

  ! The storage of a polymorphic object, or of one with bound procedures, which cannot be passed as type(*).
  function accport_storage_{{ rank }}(object) result(storage)
    class(*), optional, target :: object{{ any }}
    character(:), pointer :: storage{{ any }}
    integer(c_intptr_t) :: bytes
{%- if *rank > 0 %}, last({{ rank }}), span{% endif %}
    storage => null()
    if (.not. present(object)) return
    bytes = storage_size(object, c_intptr_t)/8
{%- if *rank > 0 %}
    last = shape(object, c_intptr_t)
    if (any(last == 0)) return
    span = transfer(accport_address(object{{ self.each(rank, "last(#)") }}), span)
    span = span - transfer(accport_address(object{{ self.each(rank, "1") }}), span)
    if (span /= (product(last) - 1)*bytes) &
      error stop 'accport: an array of polymorphic objects, or of a type with bound procedures, is not contiguous'
{%- endif %}
    block
      character(bytes), pointer :: view{{ any }}
      call c_f_pointer(accport_address(object{{ self.each(rank, "1") }}), view{% if *rank > 0 %}, last{% endif %})
      storage => view
    end block
  end function
{%- endfor %}
