#include "llm/schema/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TWO_TO_63 9223372036854775808.0

// Seventeen digits tell any two doubles apart.
enum { REAL_DIGITS = 17, INTEGER_DIGITS = 19, LEADING_ZEROS = 12, EXPONENT_DIGITS = 3 };

enum { NOT_BEGUN, SIGN, WHOLE, POINT, FRACTION, MARK, EXPONENT_SIGN, EXPONENT, NO_NUMBER };

wick_bounds wick_bounds_widest(void) {
  return (wick_bounds){INT64_MIN, INT64_MAX, 1, -DBL_MAX, DBL_MAX};
}

// The sign of a - b, where `a` is whole.
static int compare(double a, int64_t b) {
  if (a >= TWO_TO_63 || a < -TWO_TO_63) return a > 0 ? 1 : -1;
  return ((int64_t)a > b) - ((int64_t)a < b);
}

static void leave_no_integer(wick_bounds *self) {
  self->low = INT64_MAX;
  self->high = INT64_MIN;
}

static void limit_integers(wick_bounds *self, int64_t limit, bool is_upper, bool is_exclusive) {
  if (is_exclusive && limit == (is_upper ? INT64_MIN : INT64_MAX)) {
    leave_no_integer(self);
  } else if (is_upper) {
    self->high = wick_min(self->high, limit - is_exclusive);
  } else {
    self->low = wick_max(self->low, limit + is_exclusive);
  }
}

void wick_bounds_limit(wick_bounds *self, const json_t *limit, bool is_upper, bool is_exclusive) {
  double real = json_number_value(limit), whole = is_upper ? floor(real) : ceil(real);
  int outward = 0;  // whether rounding has moved the limit out or in
  if (json_is_integer(limit)) {
    limit_integers(self, json_integer_value(limit), is_upper, is_exclusive);
    outward = compare(real, json_integer_value(limit)) * (is_upper ? 1 : -1);
  } else if (whole >= -TWO_TO_63 && whole < TWO_TO_63) {
    limit_integers(self, (int64_t)whole, is_upper, is_exclusive && whole == real);
  } else if (is_upper == (whole < 0)) {
    leave_no_integer(self);
  }
  if (outward > 0 || (outward == 0 && is_exclusive))
    real = nextafter(real, is_upper ? -INFINITY : INFINITY);
  if (is_upper) self->most = fmin(self->most, real);
  if (!is_upper) self->least = fmax(self->least, real);
}

void wick_bounds_intersect(wick_bounds *self, const wick_bounds *other) {
  self->low = wick_max(self->low, other->low);
  self->high = wick_min(self->high, other->high);
  self->least = fmax(self->least, other->least);
  self->most = fmin(self->most, other->most);
  if (other->step <= 1) return;
  int64_t divisor = other->step;
  for (int64_t rest = self->step, next = 0; rest; divisor = rest, rest = next)
    next = divisor % rest;
  if (self->step / divisor <= INT64_MAX / other->step) {
    self->step = self->step / divisor * other->step;
    return;
  }
  self->low = wick_max(self->low, 0);  // the only common multiple that fits
  self->high = wick_min(self->high, 0);
  self->least = fmax(self->least, 0);
  self->most = fmin(self->most, 0);
}

bool wick_json_is_whole(const json_t *number) {
  return json_number_value(number) == floor(json_number_value(number));
}

bool wick_json_numbers_equal(const json_t *a, const json_t *b) {
  if (json_typeof(a) == json_typeof(b)) return json_equal(a, b);
  const json_t *real = json_is_real(a) ? a : b, *integer = real == a ? b : a;
  return wick_json_is_whole(real) &&
         compare(json_real_value(real), json_integer_value(integer)) == 0;
}

bool wick_bounds_hold(const wick_bounds *self, const json_t *number) {
  int64_t integer = json_integer_value(number);
  if (json_is_integer(number))
    return integer >= self->low && integer <= self->high && integer % self->step == 0;
  double real = json_real_value(number);
  return real >= self->least && real <= self->most &&
         (self->step == 1 || fmod(real, (double)self->step) == 0);
}

static uint8_t push_digit(wick_number *self, unsigned digit) {
  if (self->part >= MARK) {
    self->exponent = (uint16_t)(self->exponent * 10 + digit);
    return ++self->exponent_count <= EXPONENT_DIGITS ? EXPONENT : NO_NUMBER;
  }
  if ((self->part == WHOLE && !self->digits) || self->significant == INTEGER_DIGITS)
    return NO_NUMBER;
  self->digits = self->digits * 10 + digit;
  self->significant += self->digits > 0;
  if (self->part < POINT) {
    self->whole_count++;
    return WHOLE;
  }
  return ++self->fraction_count <= LEADING_ZEROS || self->digits ? FRACTION : NO_NUMBER;
}

void wick_number_push(wick_number *self, uint8_t byte) {
  uint8_t part = self->part;
  if (part == NO_NUMBER) return;
  if (byte >= '0' && byte <= '9') {
    self->part = push_digit(self, byte - (unsigned)'0');
  } else if (part == NOT_BEGUN && byte == '-') {
    self->is_negative = true;
    self->part = SIGN;
  } else if (part == MARK && (byte == '-' || byte == '+')) {
    self->has_negative_exponent = byte == '-';
    self->part = EXPONENT_SIGN;
  } else if (part == WHOLE && byte == '.') {
    self->part = POINT;
  } else {
    bool is_mark = (byte == 'e' || byte == 'E') && (part == WHOLE || part == FRACTION);
    self->part = is_mark && self->digits ? MARK : NO_NUMBER;
  }
}

static bool has_multiple(uint64_t low, uint64_t high, int64_t step) {
  return high - high % (uint64_t)step >= low;
}

bool wick_number_fits_integer(const wick_number *self, const wick_bounds *bounds,
                              bool is_whole_text) {
  if (self->part > WHOLE || (self->is_negative ? bounds->low >= 0 : bounds->high < 0)) return false;
  // Those of the magnitude. There is no -0.
  uint64_t low = self->is_negative ? 0 - (uint64_t)wick_min(bounds->high, -1)
                                   : (uint64_t)wick_max(bounds->low, 0);
  uint64_t high = self->is_negative ? 0 - (uint64_t)bounds->low : (uint64_t)bounds->high;
  if (self->part < WHOLE) return !is_whole_text && has_multiple(low, high, bounds->step);
  for (uint64_t first = self->digits, count = 1; first <= high; first *= 10, count *= 10) {
    uint64_t last = first + count - 1;
    if (has_multiple(first > low ? first : low, last < high ? last : high, bounds->step))
      return true;
    if (is_whole_text || !first || first > high / 10) break;
  }
  return false;
}

bool wick_bounds_have_integer(const wick_bounds *self) {
  return wick_number_fits_integer(&(wick_number){0}, self, false) ||
         wick_number_fits_integer(&(wick_number){.is_negative = true}, self, false);
}

// Rounded once, as a parser does. Without a point, the text is the same in every locale.
static double value_of(uint64_t digits, int exponent) {
  char text[40];
  snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
  return strtod(text, NULL);
}

typedef struct interval {
  double least, most;
} interval;

// Whether more digits can bring `digits` times 10^exponent into the interval.
static bool can_reach(const wick_number *self, int exponent, interval wanted) {
  uint64_t nines = self->digits;
  int more = REAL_DIGITS - self->significant;
  for (int i = 0; i < more; i++) nines = nines * 10 + 9;
  // The estimate settles all but the close cases, for a twentieth of the time.
  double rough = abs(exponent) < 250 ? (double)self->digits * pow(10, exponent) : NAN;
  if (rough * 2.1 < wanted.least || rough * 0.99 > wanted.most) return false;
  if (rough * 0.99 > wanted.least && rough * 1.01 < wanted.most) return true;
  return value_of(self->digits, exponent) <= wanted.most &&
         value_of(nines, exponent - more) >= wanted.least;
}

// Within 1 of the lowest power of ten that lifts the digits to `least`.
static int exponent_near(const wick_number *self, double least) {
  return (int)ceil(log10(fmax(least, DBL_TRUE_MIN)) - log10((double)self->digits));
}

static bool has_exponent_in(const wick_number *self, int first, int last, interval wanted) {
  int near = exponent_near(self, wanted.least) + self->fraction_count;
  for (int exponent = near - 2; exponent <= near + 1; exponent++) {
    int chosen = (int)wick_clamp(exponent, first, last);
    double value = value_of(self->digits, chosen - self->fraction_count);
    if (value >= wanted.least && value <= wanted.most) return true;
  }
  return false;
}

static bool exponent_fits(const wick_number *self, interval wanted, bool is_whole_text) {
  if (self->part == MARK) return has_exponent_in(self, -999, 999, wanted);
  int first = self->exponent, count = 1;
  for (int size = self->exponent_count; size <= EXPONENT_DIGITS; size++) {
    int last = first + count - 1;
    if (self->has_negative_exponent ? has_exponent_in(self, -last, -first, wanted)
                                    : has_exponent_in(self, first, last, wanted))
      return true;
    if (is_whole_text) break;
    first *= 10;
    count *= 10;
  }
  return false;
}

static bool scientific_fits(const wick_number *self, interval wanted) {
  if (self->part == SIGN) return true;
  if (self->whole_count != 1 || self->significant <= self->fraction_count) return false;
  // The candidates are the same for every digit, so that a start that fits can always go on.
  int magnitude = (int)floor(log10(wanted.least));
  for (int exponent = magnitude - 1; exponent <= magnitude + 1; exponent++) {
    if (can_reach(self, exponent - self->fraction_count, wanted)) return true;
  }
  return false;
}

// Digits that only an exponent could bring within bounds are refused, or else a model that wants 85
// for a number up to 1 would be led on to 85e-2. Only very large or small bounds need that form.
static bool digits_fit(const wick_number *self, interval wanted) {
  const double smallest = 1e-12, largest = 1e16;  // that LEADING_ZEROS and REAL_DIGITS can spell
  if (wanted.least > largest || (wanted.least > 0 && wanted.most < smallest))
    return scientific_fits(self, wanted);
  if (self->part == SIGN) return true;
  if (!self->digits) {
    wick_number next = {.digits = 9, .significant = 1};
    return wanted.least == 0 ||
           (self->fraction_count < LEADING_ZEROS &&
            can_reach(&next, -self->fraction_count - 1, (interval){wanted.least, INFINITY}));
  }
  if (self->part > WHOLE) return can_reach(self, -self->fraction_count, wanted);
  for (int more = 0; self->whole_count + more < REAL_DIGITS; more++) {
    if (can_reach(self, more, wanted)) return true;
  }
  return false;
}

bool wick_number_fits_real(const wick_number *self, const wick_bounds *bounds, bool is_whole_text) {
  interval wanted = {fmax(bounds->least, 0), bounds->most};
  if (self->is_negative) wanted = (interval){fmax(-bounds->most, DBL_TRUE_MIN), -bounds->least};
  if (self->part == NO_NUMBER || wanted.least > wanted.most || self->significant > REAL_DIGITS ||
      self->whole_count >= REAL_DIGITS)
    return false;
  if (is_whole_text && self->part != EXPONENT)
    return self->part == FRACTION &&
           value_of(self->digits, -self->fraction_count) >= wanted.least &&
           value_of(self->digits, -self->fraction_count) <= wanted.most;
  return self->part >= MARK ? exponent_fits(self, wanted, is_whole_text) : digits_fit(self, wanted);
}
