#pragma once

// Runs a chain of stages over a batch of pixels: a few in a GPU thread's registers, or a strip in a core's L1 cache.
// Every choice is made outside the loops over pixels.
//
// A batch has these members:
//   held                        the type `V`
//   capacity, most_channels     the sizes of `values[channel][pixel]`
//   block                       how many pixels at a time may be widened to double
//   is_plain                    true if it is known to have no nodata, no 16-bit floats, no bands and no power
//   count(), channels, plane    pixels in use; channels in use; the position along `c`
//   holds(pixel)                false for one of those that lies past the end of the run
//   open(channel), close(...)   a channel's values to work on, and the end of that work
//   bands(), band_of(pixel)     where a pixel's samples are held in one channel: how many, and which
//   load_operand(k, channel, into), load_gains(into)

#include "formula/power.hpp"
#include "formula/stage.hpp"

namespace tilewave::detail {

template <class Batch>
class chain_runner {
  using V = typename Batch::held;
  using row = V[Batch::capacity];
  static constexpr bool is_exact = std::is_same_v<V, i128>;

 public:
  static TW_FORMULA void run(const stage<V>& step, Batch& batch) {
    if constexpr (!is_exact) {
      if constexpr (Batch::most_channels >= 3) {
        if (step.op == point_op::gray) return gray(step, batch);
      }
      if (step.op == point_op::light) return light(step, batch);
    }
    TW_ROLLED
    for (int channel = 0; channel < (Batch::most_channels == 1 ? 1 : batch.channels); ++channel) {
      const bool spared = is_alpha(step, batch, channel);
      if (spared && !step.alpha.is_rescaled) break;
      row& values = batch.open(channel);
      row before;
      row other;
      if (has_exceptions(step, batch)) copy(before, values, batch.count());
      if (spared || step.op == point_op::rescale) {
        rescale(step, values, batch.count());
      } else {
        transform(step, batch, channel, values, other);
      }
      if (has_exceptions(step, batch) && !spared) restore_exceptions(step, batch, values, before, other);
      batch.close(channel);
    }
  }

  static TW_FORMULA void round_gray(const stage<V>& step, row& values, int count) {
    if (step.rounds.to != rounding::whole) return round_into(step, values, values, count);
    TW_VECTOR_LOOP
    for (int i = 0; i < count; ++i) values[i] = round_small(values[i]);
  }

 private:
  template <class W>
  static TW_FORMULA void round_into(const stage<V>& step, V* values, const W* exact, int count) {
    if (step.rounds.to == rounding::integer) {
      const W lowest = step.rounds.lowest;
      const W highest = step.rounds.highest;
      if (!is_exact && lowest == 0) {
        TW_VECTOR_LOOP
        for (int i = 0; i < count; ++i) values[i] = static_cast<V>(to_integer<false>(exact[i], W{0}, highest));
      } else {
        TW_VECTOR_LOOP
        for (int i = 0; i < count; ++i) values[i] = static_cast<V>(to_integer<true>(exact[i], lowest, highest));
      }
    } else if constexpr (!is_exact) {
      if (!Batch::is_plain && step.rounds.to == rounding::f16) {
        TW_UNROLL
        for (int i = 0; i < count; ++i) values[i] = to_float(to_half(exact[i]));
      } else if (!Batch::is_plain && step.rounds.to == rounding::bf16) {
        TW_VECTOR_LOOP
        for (int i = 0; i < count; ++i) values[i] = to_float(to_bfloat(exact[i]));
      } else if (sizeof(W) > 4 && step.rounds.to == rounding::f32) {
        TW_VECTOR_LOOP
        for (int i = 0; i < count; ++i) values[i] = static_cast<float>(exact[i]);
      } else if constexpr (!std::is_same_v<W, V>) {
        TW_VECTOR_LOOP
        for (int i = 0; i < count; ++i) values[i] = static_cast<V>(exact[i]);
      }
    }
  }

  static TW_FORMULA bool is_alpha(const stage<V>& step, const Batch& batch, int channel) {
    return channel > 0 && step.alpha.is_spared && channel == batch.channels - 1;
  }

  static TW_FORMULA bool has_exceptions(const stage<V>& step, const Batch& batch) {
    return !Batch::is_plain &&
           (step.nodata.in_input || step.nodata.in_operand || (step.alpha.is_spared && batch.bands() > 1));
  }

  static TW_FORMULA void copy(row& to, const row& from, int count) {
    TW_VECTOR_LOOP
    for (int i = 0; i < count; ++i) to[i] = from[i];
  }

  /// In an image that has nodata, NaN is missing too.
  static TW_FORMULA bool is_marked(V sample, V nodata) { return (sample == nodata) | (sample != sample); }

  /// Whether `value` will be stored as the result's nodata. Only a 64-bit integer has yet to be rounded.
  static TW_FORMULA bool lands_on(V marker, const rounding_rule<V>& rounds, V value) {
    if constexpr (std::is_same_v<V, double>) {
      const V gap = clamped(value == value ? value : 0, rounds.lowest, rounds.highest) - marker;
      return (value == marker) | ((rounds.highest > 0) & (gap >= -0.5) & (gap <= 0.5));
    } else {
      return value == marker;
    }
  }

  /// Moves the valid samples that have landed on the result's nodata.
  static TW_FORMULA void avoid_nodata(const stage<V>& step, const Batch& batch, row& values, const row& before,
                                      const row& other) {
    const int count = batch.count();
    const nodata_markers<V> nodata = step.nodata;
    const rounding_rule<V> rounds = step.rounds;
    int landed = 0;
    TW_UNROLL
    for (int i = 0; i < count; ++i) {
      const bool is_missing = nodata.in_input & is_marked(before[i], nodata.input);
      landed |= static_cast<int>(lands_on(nodata.result, rounds, values[i]) & !is_missing);
    }
    if (landed == 0) return;
    const bool hides_alpha = step.alpha.is_spared && batch.bands() > 1;
    bool has_moved = false;
    TW_UNROLL
    for (int i = 0; i < count; ++i) {
      if (!lands_on(nodata.result, rounds, values[i])) continue;
      values[i] = nodata.neighbour;
      has_moved = has_moved || (batch.holds(i) && !(nodata.in_input && is_marked(before[i], nodata.input)) &&
                                !(nodata.in_operand && is_marked(other[i], nodata.operand)) &&
                                !(hides_alpha && batch.band_of(i) == batch.bands() - 1));
    }
    if (has_moved && nodata.has_moved != nullptr) *nodata.has_moved = 1;
  }

  /// Puts back what the stage should not have touched: nodata, and alpha among many bands.
  static TW_FORMULA void restore_exceptions(const stage<V>& step, const Batch& batch, row& values, const row& before,
                                            const row& other) {
    const int count = batch.count();
    const V marker = step.nodata.result;
    if (step.nodata.is_avoided) avoid_nodata(step, batch, values, before, other);
    if (step.nodata.in_input) {
      const V nodata = step.nodata.input;
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = is_marked(before[i], nodata) ? marker : values[i];
    }
    if (step.nodata.in_operand) {
      const V nodata = step.nodata.operand;
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = is_marked(other[i], nodata) ? marker : values[i];
    }
    if (step.alpha.is_spared && batch.bands() > 1) {
      row alpha;
      copy(alpha, before, count);
      if (step.alpha.is_rescaled) rescale(step, alpha, count);
      TW_UNROLL
      for (int i = 0; i < count; ++i) values[i] = batch.band_of(i) == batch.bands() - 1 ? alpha[i] : values[i];
    }
  }

  static TW_FORMULA void rescale(const stage<V>& step, row& values, int count) {
    if constexpr (is_exact) {
      TW_UNROLL
      for (int i = 0; i < count; ++i) values[i] = rescaled(values[i], step.white.input, step.white.result);
      round_into(step, values, values, count);
    } else if constexpr (std::is_same_v<V, double>) {
      const double from = step.white.input;
      const double to = step.white.result;
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = values[i] / from * to;
      round_into(step, values, values, count);
    } else {
      // The product is quicker, and a float does not keep the last bit that it may get wrong.
      const double ratio = step.white.ratio;
      TW_UNROLL
      for (int first = 0; first < count; first += Batch::block) {
        const int some = count < Batch::block ? count : Batch::block;
        double exact[Batch::block];
        TW_VECTOR_LOOP
        for (int i = 0; i < some; ++i) exact[i] = values[first + i] * ratio;
        round_into(step, values + first, exact, some);
      }
    }
  }

  template <point_op Op>
  static TW_FORMULA void combine(const stage<V>& step, row& values, const row& other, int count) {
    if constexpr (std::is_same_v<V, float>) {
      if (step.operand.in_double) {
        const double constant = step.operand.wide_number;
        const bool has_array = step.operand.array >= 0;
        TW_UNROLL
        for (int first = 0; first < count; first += Batch::block) {
          const int some = count < Batch::block ? count : Batch::block;
          double exact[Batch::block];
          TW_VECTOR_LOOP
          for (int i = 0; i < some; ++i) {
            const double element = other[first + i];
            exact[i] = formula<Op, double>(values[first + i], has_array ? element : constant);
          }
          round_into(step, values + first, exact, some);
        }
        return;
      }
    }
    TW_VECTOR_LOOP
    for (int i = 0; i < count; ++i) values[i] = formula<Op>(values[i], other[i]);
    round_into(step, values, values, count);
  }

  /// Finds the stage's formula among those from `Op` on.
  template <point_op Op = point_op::add>
  static TW_FORMULA void combine_by_op(const stage<V>& step, row& values, const row& other, int count) {
    constexpr auto next = static_cast<point_op>(static_cast<int>(Op) + 1);
    if constexpr (next != point_op::end_of_formulas) {
      if (step.op != Op) return combine_by_op<next>(step, values, other, count);
    }
    combine<Op>(step, values, other, count);
  }

  static TW_FORMULA void stretch(const stage<V>& step, const Batch& batch, int channel, row& values) {
    const int count = batch.count();
    const stretch_terms<V>* const table =
        step.stretch.table == nullptr ? nullptr : step.stretch.table + batch.plane * step.stretch.plane_step;
    const stretch_terms<V> terms = table != nullptr ? table[channel * step.stretch.sample_step] : step.stretch.terms;
    if (batch.bands() > 1 && step.stretch.sample_step != 0) {
      TW_UNROLL
      for (int i = 0; i < count; ++i) values[i] = table[batch.band_of(i)].apply(values[i]);
    } else if constexpr (is_exact) {
      TW_UNROLL
      for (int i = 0; i < count; ++i) values[i] = terms.apply(values[i]);
    } else if (terms.how == terms.quick) {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = terms.apply_quick(values[i]);
    } else if (terms.how == terms.corrected) {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = terms.apply_corrected(values[i]);
    } else {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = terms.apply_divided(values[i]);
    }
    if (const V offset = step.stretch.offset; offset != 0) {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] += offset;
    }
    if (step.rounds.to != rounding::integer) round_into(step, values, values, count);
  }

  template <class W>
  static TW_FORMULA void raise(const stage<V>& step, row& values, int count) {
    const auto curve = power_curve<W>::of(step.white.input, step.operand.wide_number);
#ifdef __CUDA_ARCH__
    // One sample at a time takes no more registers than the other stages do. They move up, as none can be indexed.
    TW_ROLLED
    for (int done = 0; done < count; ++done) {
      const W exact = curve.apply(values[0], curve.logarithm(values[0]));
      for (int i = 0; i + 1 < count; ++i) values[i] = values[i + 1];
      values[count - 1] = static_cast<V>(exact);
      round_into(step, values + count - 1, &exact, 1);
    }
#else
    W high[Batch::capacity];
    W low[Batch::capacity];
    W exact[Batch::capacity];
    TW_VECTOR_LOOP
    for (int i = 0; i < count; ++i) {
      high[i] = curve.logarithm(values[i]).high;
      low[i] = curve.logarithm(values[i]).low;
    }
    TW_VECTOR_LOOP
    for (int i = 0; i < count; ++i) {
      exact[i] = curve.apply(values[i], {high[i], low[i]});
      values[i] = static_cast<V>(exact[i]);
    }
    round_into(step, values, exact, count);
#endif
  }

  /// The stages that take one sample at a time. `other` is left holding the operand.
  static TW_FORMULA void transform(const stage<V>& step, Batch& batch, int channel, row& values, row& other) {
    const int count = batch.count();
    const V constant = step.operand.number;
    if (step.op == point_op::stretch) return stretch(step, batch, channel, values);
    if (step.op == point_op::keep) return round_into(step, values, values, count);
    if constexpr (!is_exact && !Batch::is_plain) {
      if (step.op == point_op::power)
        return step.operand.in_double ? raise<double>(step, values, count) : raise<V>(step, values, count);
    }
    if (step.operand.array >= 0) {
      batch.load_operand(step.operand.array, channel, other);
    } else {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) other[i] = constant;
    }
    if (step.op == point_op::threshold) {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = values[i] > other[i] ? V{255} : V{0};
    } else if (step.op == point_op::nonzero) {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[i] = (values[i] > 0) | (values[i] < 0) ? V{1} : V{0};
    } else {
      combine_by_op(step, values, other, count);
    }
  }

  static TW_FORMULA void gray(const stage<V>& step, Batch& batch) {
    auto& values = batch.values;
    const int count = batch.count();
    const V weights[3] = {step.gray.weights[0], step.gray.weights[1], step.gray.weights[2]};
    if (!Batch::is_plain && step.nodata.in_input) {
      const V nodata = step.nodata.input;
      row before;
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) {
        before[i] = is_marked(values[1][i], nodata) | is_marked(values[2][i], nodata) ? nodata : values[0][i];
        values[0][i] = gray_of(values[0][i], values[1][i], values[2][i], weights);
      }
      round_gray(step, values[0], count);
      restore_exceptions(step, batch, values[0], before, before);
    } else {
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) values[0][i] = gray_of(values[0][i], values[1][i], values[2][i], weights);
      round_gray(step, values[0], count);
    }
    if (step.gray.keeps_channels) {
      copy(values[1], values[0], count);
      copy(values[2], values[0], count);
      return;
    }
    batch.channels = step.alpha.is_spared ? 2 : 1;
    if constexpr (Batch::most_channels == 4) {
      if (step.alpha.is_spared) copy(values[1], values[3], count);
    }
  }

  static TW_FORMULA void light(const stage<V>& step, Batch& batch) {
    const int count = batch.count();
    const V white = step.white.input;
    row gains;
    batch.load_gains(gains);
    TW_UNROLL
    for (int channel = 0; channel < Batch::most_channels; ++channel) {
      if (channel >= batch.channels || is_alpha(step, batch, channel)) continue;
      row& values = batch.values[channel];
      row before;
      if (has_exceptions(step, batch)) copy(before, values, count);
      TW_VECTOR_LOOP
      for (int i = 0; i < count; ++i) {
        const V lit = values[i] * gains[i];
        values[i] = lit > white ? white : lit;
      }
      round_into(step, values, values, count);
      if (has_exceptions(step, batch)) restore_exceptions(step, batch, values, before, before);
    }
  }
};

}  // namespace tilewave::detail
