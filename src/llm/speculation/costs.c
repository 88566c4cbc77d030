#include "llm/speculation/costs.h"

#include <math.h>

// A plain step slows down as the context grows, so it is timed again after so many passes.
enum { MOST_PASSES = 48 };
// A cost that a busy moment has raised would never be measured again, unless it were forgotten.
enum { FORGETTING_STEPS = 256 };

#define FIRST_DRAFT_COST 0.15
#define LEAST_SPEED 1.08  // that is worth the risk of wrong estimates

static double first_pass_cost(size_t guesses) { return 1 + 0.15 * (double)guesses; }

// Interruptions only ever add time, so a lower sample counts for more.
static void follow_sample(double *estimate, double sample) {
  *estimate +=
      sample < *estimate ? (sample - *estimate) / 2 : fmin(sample - *estimate, *estimate) / 4;
}

void wick_costs_init(wick_costs *self) {
  *self = (wick_costs){.of_draft = FIRST_DRAFT_COST};
  for (size_t i = 0; i <= WICK_MOST_GUESSES; i++) self->of_pass[i] = first_pass_cost(i);
}

static void forget_cost(double *cost, double first) {
  if (*cost > first) *cost -= (*cost - first) / FORGETTING_STEPS;
}

void wick_costs_note_plain(wick_costs *self, double seconds) {
  if (self->plain_seconds == 0) self->plain_seconds = fmax(seconds, 1e-9);
  follow_sample(&self->plain_seconds, seconds);
  self->passes = 0;
  for (size_t i = 1; i <= WICK_MOST_GUESSES; i++)
    forget_cost(&self->of_pass[i], first_pass_cost(i));
  forget_cost(&self->of_draft, FIRST_DRAFT_COST);
}

void wick_costs_note_pass(wick_costs *self, size_t guesses, double seconds) {
  self->passes++;
  follow_sample(&self->of_pass[guesses], fmax(seconds / self->plain_seconds, 1));
}

void wick_costs_note_draft(wick_costs *self, double seconds) {
  follow_sample(&self->of_draft, seconds / self->plain_seconds);
}

wick_wager wick_costs_choose(const wick_costs *self, const double *chances, size_t most,
                             double cost_each) {
  wick_wager best = {0, LEAST_SPEED};
  if (self->plain_seconds == 0 || self->passes >= MOST_PASSES) return best;
  double chance = 1, tokens = 1;
  for (size_t guesses = 1; guesses <= most; guesses++) {
    chance *= chances[guesses - 1];
    tokens += chance;
    double speed = tokens / (self->of_pass[guesses] + cost_each * (double)guesses);
    if (speed > best.speed) best = (wick_wager){guesses, speed};
  }
  return best;
}
