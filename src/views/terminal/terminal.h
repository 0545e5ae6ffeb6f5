// The screen and the keyboard. No other file knows ncurses.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/error.h"

namespace strata::terminal {

enum class Style { plain, bold, faint, hot, warm, python, kernel };

/// Its text may hold anything: it is made printable as it is drawn.
struct Span {
  std::string text;
  Style style = Style::plain;
};

struct Line {
  std::vector<Span> spans;
  bool reversed = false;
};

/// A byte that was typed, or one of these.
enum Key : int {
  tab = '\t',
  enter = '\n',
  escape = 27,
  up = 256,
  down,
  left,
  right,
  page_up,
  page_down,
  home,
  end,
  backspace,
  other,  ///< including a change of size
  closed  ///< the terminal is gone
};

class Terminal {
 public:
  /// Takes over the terminal until it is destroyed.
  static Result<std::unique_ptr<Terminal>> open();
  ~Terminal();

  int width() const;
  int height() const;
  /// From the top; what does not fit is cut off.
  void draw(const std::vector<Line>& lines);
  /// `other` once that time has passed; a negative time means no limit.
  int read_key(int milliseconds = -1);

 private:
  struct State;
  explicit Terminal(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace strata::terminal
