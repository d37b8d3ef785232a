#pragma once

#include "training/teaching/listener.h"

namespace sed::training {

/// The rows of a head that silences one class where it sounds like one of its false alerts.
class Vetoes {
 public:
  /// `truths` are summaries of the class, which are to be spared.
  Vetoes(const Listener& listener, Matrix truths);

  /// How far a veto goes.
  enum class Attempt {
    first,  // against the sound as a whole, and not against the room that it was recorded in
    again,  // against the moments that are left
    last,   // the same, even at some cost to the class
  };
  /// Adds a row for each of the spans that no row covers yet.
  void add(const Excerpt& false_alerts, Attempt attempt);

  const Matrix& weight() const { return weight_; }
  /// The share of the truths that no row covers.
  double spared() const;

 private:
  Vector direction_of(const Excerpt& whole, const Heard& heard, metrics::Span span, Attempt attempt) const;

  const Listener& listener_;
  Matrix truths_;
  Vector centre_;  // their direction
  Matrix weight_;
};

/// For each summary, the highest logit of a head's rows; below 0 without any.
Vector highest_logits(const Matrix& summaries, const Matrix& weight);

}  // namespace sed::training
