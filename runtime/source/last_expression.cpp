#include "source/last_expression.hpp"

#include "base/text.hpp"
#include "source/tokens.hpp"

namespace toolcell::source {
namespace {

/// Follows one top-level statement. It is given the tokens that are outside all brackets.
class Statement {
 public:
  explicit Statement(const Token& first)
      : first_(first),
        last_(first),
        ends_with_block_(first.is("{") || is_in(" if else for while switch try function class interface ", first.text)),
        assigns_(first.is("++") || first.is("--")),
        awaits_(first.is("await")) {}

  bool ends_before(const Token& token) const {
    if (terminated_) return true;
    if (is_in(" ) ] } else catch finally in instanceof ", token.text)) return false;
    if (ends_with_block_ && last_.is("}")) return true;
    // JavaScript inserts a semicolon at a line break only if the next line cannot continue the statement.
    const bool cannot_continue =
        token.kind == TokenKind::name || token.kind == TokenKind::literal || is_in(" { ! ~ ++ -- ", token.text);
    return token.starts_line && last_.ends_value() && cannot_continue;
  }

  void add(const Token& token) {
    if (first_.is("async") && token.is("function")) ends_with_block_ = true;
    if (token.is("=") || token.is("++") || token.is("--")) assigns_ = true;
    if (token.is("(")) calls_ = true;
    last_ = token;
  }

  void terminate() { terminated_ = true; }

  std::optional<LastExpression> as_expression(std::string_view source) const {
    constexpr std::string_view no_value =
        " const let var using do return throw import export debugger void delete text console setTimeout ";
    // Braces there are taken for an object, as a REPL takes them.
    if (assigns_ || (ends_with_block_ && !first_.is("{")) || is_in(no_value, first_.text)) return std::nullopt;
    return LastExpression{.offset = static_cast<std::size_t>(first_.text.data() - source.data()),
                          .has_effect = awaits_ || (calls_ && last_.is(")"))};
  }

 private:
  Token first_;
  Token last_;
  bool ends_with_block_;
  bool assigns_;
  bool awaits_;
  bool calls_ = false;
  bool terminated_ = false;
};

}  // namespace

std::optional<LastExpression> last_expression(std::string_view source) {
  std::optional<Statement> statement;
  Tokenizer tokenizer(source);
  while (const std::optional<Token> token = tokenizer.next()) {
    if (token->depth > 0) continue;
    if (token->is(";")) {
      if (statement) statement->terminate();
    } else if (!statement || statement->ends_before(*token)) {
      statement.emplace(*token);
    } else {
      statement->add(*token);
    }
  }
  return statement ? statement->as_expression(source) : std::nullopt;
}

}  // namespace toolcell::source
