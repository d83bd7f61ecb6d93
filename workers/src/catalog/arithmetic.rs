//! Works out `calc()`, `min()`, `max()` and `clamp()` where no layout is needed to do so.

use cssparser::{ParseError, Parser, Token};

pub const PIXELS_PER_REM: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Quantity {
    pub amount: f32,
    /// `px`, `deg`, `%`, or nothing for a plain number.
    pub unit: &'static str,
}

type Outcome = Result<Quantity, ParseError<()>>;

pub fn is_function(name: &str) -> bool {
    ["calc", "clamp", "max", "min"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn evaluate(text: &str) -> Option<Quantity> {
    let quantity = Parser::new(text).parse_entirely(operand).ok()?;
    quantity.amount.is_finite().then_some(quantity)
}

fn sum(parser: &mut Parser) -> Outcome {
    let mut total = product(parser)?;
    while let Some(sign) = operator(parser, ['+', '-']) {
        let term = product(parser)?;
        if term.unit != total.unit {
            return Err(parser.new_error_for_next_token());
        }
        total.amount += if sign == '+' { term.amount } else { -term.amount };
    }
    Ok(total)
}

fn product(parser: &mut Parser) -> Outcome {
    let mut total = operand(parser)?;
    while let Some(sign) = operator(parser, ['*', '/']) {
        let Quantity { amount, unit } = operand(parser)?;
        total = match (sign, total.unit, unit) {
            ('*', unit, "") | ('*', "", unit) => Quantity { amount: total.amount * amount, unit },
            ('/', unit, "") => Quantity { amount: total.amount / amount, unit },
            _ => return Err(parser.new_error_for_next_token()),
        };
    }
    Ok(total)
}

fn operator(parser: &mut Parser, signs: [char; 2]) -> Option<char> {
    signs.into_iter().find(|sign| parser.try_parse(|parser| parser.expect_delim(*sign)).is_ok())
}

fn operand(parser: &mut Parser) -> Outcome {
    let quantity = |amount, unit| Some(Quantity { amount, unit });
    let found = match parser.next()?.clone() {
        Token::Number { value, .. } => quantity(value, ""),
        Token::Percentage { unit_value, .. } => quantity(unit_value * 100.0, "%"),
        Token::Dimension { value, unit, .. } => match &*unit.to_ascii_lowercase() {
            "px" => quantity(value, "px"),
            "rem" => quantity(value * PIXELS_PER_REM, "px"),
            "deg" => quantity(value, "deg"),
            "turn" => quantity(value * 360.0, "deg"),
            _ => None,
        },
        Token::ParenthesisBlock => Some(parser.parse_nested_block(sum)?),
        Token::Function(name) if is_function(&name) => {
            let arguments = parser.parse_nested_block(|inner| inner.parse_comma_separated(sum))?;
            apply(&name.to_ascii_lowercase(), &arguments)
        }
        _ => None,
    };
    found.ok_or_else(|| parser.new_error_for_next_token())
}

fn apply(function: &str, arguments: &[Quantity]) -> Option<Quantity> {
    let unit = arguments.first()?.unit;
    let amounts: Vec<f32> =
        arguments.iter().map(|it| (it.unit == unit).then_some(it.amount)).collect::<Option<_>>()?;
    let amount = match (function, &amounts[..]) {
        ("calc", [only]) => *only,
        ("clamp", [least, wanted, most]) => wanted.min(*most).max(*least),
        ("min", _) => amounts.into_iter().reduce(f32::min)?,
        ("max", _) => amounts.into_iter().reduce(f32::max)?,
        _ => return None,
    };
    Some(Quantity { amount, unit })
}
