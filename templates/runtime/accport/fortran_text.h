// Fortran's character values of constant length. Positions count from 1.
#pragma once

#include "accport/basics.h"

namespace accport {

template <int N>
struct Text {
  char letters[N > 0 ? N : 1];

  Text() = default;
  // Cuts, or pads with blanks.
  template <int M>
  ACCPORT_BOTH constexpr explicit Text(const Text<M>& other) : letters() {
    for (int i = 1; i <= N; ++i) letters[i - 1] = other.at(i);
  }

  // Blanks follow the end.
  ACCPORT_BOTH constexpr char at(long position) const { return position <= N ? letters[position - 1] : ' '; }

  ACCPORT_BOTH constexpr int compare(const Text& other) const {
    for (int i = 0; i < N; ++i) {
      if (letters[i] != other.letters[i]) return (unsigned char)letters[i] - (unsigned char)other.letters[i];
    }
    return 0;
  }
  friend ACCPORT_BOTH bool operator==(const Text& a, const Text& b) { return a.compare(b) == 0; }
  friend ACCPORT_BOTH bool operator!=(const Text& a, const Text& b) { return a.compare(b) != 0; }
  friend ACCPORT_BOTH bool operator<(const Text& a, const Text& b) { return a.compare(b) < 0; }
  friend ACCPORT_BOTH bool operator<=(const Text& a, const Text& b) { return a.compare(b) <= 0; }
  friend ACCPORT_BOTH bool operator>(const Text& a, const Text& b) { return a.compare(b) > 0; }
  friend ACCPORT_BOTH bool operator>=(const Text& a, const Text& b) { return a.compare(b) >= 0; }
};

template <int N, int M>
ACCPORT_BOTH constexpr Text<N> text(const char (&literal)[M]) {
  Text<N> result{};
  for (int i = 0; i < N; ++i) result.letters[i] = i < M - 1 ? literal[i] : ' ';
  return result;
}

template <int N, int M>
ACCPORT_BOTH constexpr Text<N> substring(const Text<M>& whole, long first, long last) {
  Text<N> result{};
  for (int i = 0; i < N; ++i) result.letters[i] = first + i <= last ? whole.at(first + i) : ' ';
  return result;
}

template <int N, int M>
ACCPORT_BOTH Text<N> with_substring(Text<N> whole, long first, long last, const Text<M>& part) {
  for (long i = first; i <= last; ++i) whole.letters[i - 1] = part.at(i - first + 1);
  return whole;
}

// `left(:length) // right`
template <int N, int M>
ACCPORT_BOTH constexpr Text<N + M> joined(const Text<N>& left, const Text<M>& right, long length) {
  Text<N + M> result{};
  for (int i = 1; i <= N + M; ++i) result.letters[i - 1] = i <= length ? left.at(i) : right.at(i - length);
  return result;
}

template <int N>
ACCPORT_BOTH constexpr int len_trim(const Text<N>& string) {
  int length = N;
  while (length > 0 && string.at(length) == ' ') --length;
  return length;
}

template <int N>
ACCPORT_BOTH constexpr Text<N> adjustl(const Text<N>& string) {
  int first = 1;
  while (first <= N && string.at(first) == ' ') ++first;
  return substring<N>(string, first, N);
}

template <int N>
ACCPORT_BOTH constexpr Text<N> adjustr(const Text<N>& string, long length) {
  return Text<N>(joined(text<N>(""), string, length - len_trim(string)));
}

template <int N>
ACCPORT_BOTH constexpr int ichar(const Text<N>& letter) {
  return (unsigned char)letter.at(1);
}

ACCPORT_BOTH Text<1> achar(long code) {
  Text<1> letter;
  letter.letters[0] = char(code);
  return letter;
}

template <int N, int M>
ACCPORT_BOTH int text_index(const Text<N>& string, long length, const Text<M>& part, long part_length, bool back) {
  const long places = length - part_length + 1;
  for (long tried = 0; tried < places; ++tried) {
    const long first = back ? places - tried : tried + 1;
    if (substring<M>(string, first, first + part_length - 1) == part) return int(first);
  }
  return 0;
}

namespace detail {
// The position of the first or last letter that is, or is not, in the set.
template <int N, int M>
ACCPORT_BOTH int find_letter(const Text<N>& string, long length, const Text<M>& set, long size, bool back, bool inside) {
  for (long tried = 0; tried < length; ++tried) {
    const long position = back ? length - tried : tried + 1;
    if ((text_index(set, size, achar(string.at(position)), 1, false) != 0) == inside) return int(position);
  }
  return 0;
}

template <int N>
struct Terminated {
  char letters[N + 1];
};
}  // namespace detail

template <int N, int M>
ACCPORT_BOTH int text_scan(const Text<N>& string, long length, const Text<M>& set, long size, bool back) {
  return detail::find_letter(string, length, set, size, back, true);
}

template <int N, int M>
ACCPORT_BOTH int text_verify(const Text<N>& string, long length, const Text<M>& set, long size, bool back) {
  return detail::find_letter(string, length, set, size, back, false);
}

// For printf. The string lasts until the end of the statement.
template <int N>
ACCPORT_BOTH const char* c_string(const Text<N>& string, long length, detail::Terminated<N>&& copy = {}) {
  for (long i = 0; i < length; ++i) copy.letters[i] = string.letters[i];
  return copy.letters;
}

}  // namespace accport
