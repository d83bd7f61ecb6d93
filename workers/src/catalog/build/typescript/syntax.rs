//! From the syntax tree of one file to its [`Outline`].

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    BindingPattern, Class, Declaration, ExportDefaultDeclarationKind as Default, Expression,
    FormalParameters, Function, FunctionBody, ImportDeclaration,
    ImportDeclarationSpecifier as Specifier, ObjectPropertyKind, Program, Statement, TSSignature,
    TSType, TSTypeParameterInstantiation, VariableDeclarator,
};
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType, Span};

use super::outline::{Binding, Comment, Data, Field, Outline, Type, WHOLE_MODULE};
use crate::catalog::build::sources::File;
use crate::catalog::build::{MAX_EXAMPLE_BYTES, MAX_TEXT_BYTES};
use crate::catalog::text::{Lines, clip, one_line};

/// The parser recurses, and a worker that runs out of stack could not name the file.
const MAX_BRACKETS: usize = 200;
/// Words in the type of a component, or in the name of a function that makes one.
const COMPONENT_WORDS: [&str; 9] = [
    "Component",
    "FC",
    "JSX.Element",
    "ReactElement",
    "ReactNode",
    "ReactPortal",
    "forwardRef",
    "memo",
    "styled",
];

/// The error is a place and what is wrong there.
pub fn outline(file: &File) -> Result<Outline, (String, String)> {
    if is_too_deep(&file.text) {
        return Err((String::new(), "has more than 200 brackets open at once".into()));
    }
    let kind = match &file.name {
        name if name.ends_with(".d.ts") => SourceType::d_ts(),
        name if name.ends_with(".ts") => SourceType::ts(),
        _ => SourceType::tsx(),
    };
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, &file.text, kind).parse();
    if let Some(error) = parsed.errors.first().filter(|_| parsed.panicked) {
        let offset = error.labels.iter().flatten().next().map_or(0, |label| label.offset());
        let place = format!("line {}", Lines::new(&file.text).line(offset));
        return Err((place, format!("is not valid TypeScript ({})", error.message)));
    }
    let has_markup = kind.is_jsx();
    let mut reader = Reader { program: &parsed.program, has_markup, outline: Outline::default() };
    parsed.program.body.iter().for_each(|statement| reader.statement(statement));
    Ok(reader.outline)
}

fn is_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    text.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_BRACKETS
    })
}

struct Reader<'p, 'a> {
    program: &'p Program<'a>,
    has_markup: bool,
    outline: Outline,
}

impl Reader<'_, '_> {
    fn statement(&mut self, statement: &Statement) {
        let comment = self.comment_before(statement.span());
        match statement {
            Statement::ImportDeclaration(import) => self.import(import),
            Statement::ExportAllDeclaration(all) => match &all.exported {
                Some(name) => self.pass_on(&name.name(), &all.source.value, WHOLE_MODULE),
                None => self.outline.passed_on.push(all.source.value.to_string()),
            },
            Statement::ExportNamedDeclaration(export) => {
                for name in export
                    .declaration
                    .iter()
                    .flat_map(|it| self.declare(it, &comment))
                    .collect::<Vec<_>>()
                {
                    self.outline.exports.insert(name.clone(), name);
                }
                for specifier in &export.specifiers {
                    let (name, local) = (specifier.exported.name(), specifier.local.name());
                    match &export.source {
                        Some(path) => self.pass_on(&name, &path.value, &local),
                        None => {
                            drop(self.outline.exports.insert(name.to_string(), local.to_string()))
                        }
                    }
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                let (name, binding) = match &export.declaration {
                    Default::FunctionDeclaration(it) => (it.id.as_ref(), self.function(it)),
                    Default::ClassDeclaration(it) => (it.id.as_ref(), self.class(it)),
                    other => {
                        (None, other.as_expression().map(|it| self.binding(it)).unwrap_or_default())
                    }
                };
                let name = name.map_or("default".into(), |it| it.name.to_string());
                self.outline.exports.insert("default".into(), name.clone());
                self.outline.values.insert(name, Binding { comment, ..binding });
            }
            other => {
                other.as_declaration().into_iter().for_each(|it| drop(self.declare(it, &comment)))
            }
        }
    }

    fn import(&mut self, import: &ImportDeclaration) {
        for specifier in import.specifiers.iter().flatten() {
            let name = match specifier {
                Specifier::ImportSpecifier(it) => it.imported.name().to_string(),
                Specifier::ImportDefaultSpecifier(_) => "default".into(),
                Specifier::ImportNamespaceSpecifier(_) => WHOLE_MODULE.into(),
            };
            let local = specifier.local().name.to_string();
            self.outline.imports.insert(local, (import.source.value.to_string(), name));
        }
    }

    /// An export from another file is an import, under a name that no code can have.
    fn pass_on(&mut self, name: &str, path: &str, name_there: &str) {
        let local = format!("export {name}");
        self.outline.imports.insert(local.clone(), (path.into(), name_there.into()));
        self.outline.exports.insert(name.into(), local);
    }

    /// Returns the names that it declares.
    fn declare(&mut self, declaration: &Declaration, comment: &Comment) -> Vec<String> {
        let name = declaration.id().map(|it| it.name.to_string()).unwrap_or_default();
        let (mut values, mut kind) = (Vec::new(), None);
        match declaration {
            Declaration::VariableDeclaration(all) => {
                values.extend(all.declarations.iter().filter_map(|it| self.variable(it)));
            }
            Declaration::FunctionDeclaration(it) => values.push((name.clone(), self.function(it))),
            Declaration::ClassDeclaration(it) => values.push((name.clone(), self.class(it))),
            Declaration::TSTypeAliasDeclaration(it) => kind = Some(self.kind(&it.type_annotation)),
            Declaration::TSInterfaceDeclaration(it) => {
                let bases = it
                    .extends
                    .iter()
                    .map(|base| self.named(base.expression.span(), base.type_arguments.as_deref()));
                kind = Some(Type::Joined(
                    [self.fields(&it.body.body)].into_iter().chain(bases).collect(),
                ));
            }
            _ => {}
        }
        let mut names: Vec<_> = values.iter().map(|(name, _)| name.clone()).collect();
        for (name, binding) in values {
            self.outline.values.insert(name, Binding { comment: comment.clone(), ..binding });
        }
        if let Some(kind) = kind {
            self.outline.types.insert(name.clone(), kind);
            names.push(name);
        }
        names
    }

    fn variable(&self, variable: &VariableDeclarator) -> Option<(String, Binding)> {
        let name = variable.id.get_identifier_name()?.to_string();
        let mut binding = variable.init.as_ref().map(|it| self.binding(it)).unwrap_or_default();
        if let Some(annotation) = variable.type_annotation.as_ref().map(|it| &it.type_annotation) {
            binding.is_component |= self.says_component(annotation.span());
            binding.props.push(self.kind(annotation));
        }
        Some((name, binding))
    }

    fn binding(&self, expression: &Expression) -> Binding {
        let binding = match expression.get_inner_expression() {
            Expression::ArrowFunctionExpression(it) => self.taking(&it.params),
            Expression::FunctionExpression(it) => self.function(it),
            Expression::CallExpression(call) => {
                let inner = call.arguments.first().and_then(|it| it.as_expression());
                let mut binding = inner.map(|it| self.binding(it)).unwrap_or_default();
                binding.is_component |= self.says_component(call.callee.span());
                binding.props.extend(self.arguments(call.type_arguments.as_deref()));
                binding
            }
            Expression::TaggedTemplateExpression(it) => Binding {
                is_component: self.says_component(it.tag.span()),
                props: self.arguments(it.type_arguments.as_deref()),
                ..Binding::default()
            },
            // As in `const Dialog = Primitive.Root`.
            Expression::StaticMemberExpression(_) => {
                Binding { is_component: self.has_markup, ..Binding::default() }
            }
            _ => Binding::default(),
        };
        Binding { value: self.data(expression), ..binding }
    }

    fn function(&self, function: &Function) -> Binding {
        let mut binding = self.taking(&function.params);
        binding.is_component |=
            function.return_type.as_ref().is_some_and(|it| self.says_component(it.span));
        binding.value =
            function.body.as_ref().map(|body| self.result(body, false)).unwrap_or_default();
        binding
    }

    fn class(&self, class: &Class) -> Binding {
        Binding {
            is_component: class.super_class.as_ref().is_some_and(|base| {
                ["Component", "PureComponent"]
                    .contains(&self.text(base.span()).trim_start_matches("React."))
            }),
            props: self
                .arguments(class.super_type_arguments.as_deref())
                .into_iter()
                .take(1)
                .collect(),
            ..Binding::default()
        }
    }

    fn taking(&self, parameters: &FormalParameters) -> Binding {
        let mut binding = Binding { is_component: self.has_markup, ..Binding::default() };
        let Some(first) = parameters.items.first() else { return binding };
        binding.props.extend(first.type_annotation.iter().map(|it| self.kind(&it.type_annotation)));
        if let BindingPattern::ObjectPattern(object) = &first.pattern {
            for property in &object.properties {
                if let (Some(key), BindingPattern::AssignmentPattern(it)) =
                    (property.key.static_name(), &property.value)
                {
                    binding.defaults.push((key.into(), one_line(self.text(it.right.span()))));
                }
            }
        }
        binding
    }

    fn data(&self, expression: &Expression) -> Data {
        let or_unknown = |it: Option<&Expression>| it.map(|it| self.data(it)).unwrap_or_default();
        match expression.get_inner_expression() {
            Expression::StringLiteral(it) => Data::Text(it.value.to_string()),
            Expression::Identifier(it) => Data::Name(it.name.to_string()),
            Expression::ArrayExpression(it) => {
                Data::List(it.elements.iter().map(|it| or_unknown(it.as_expression())).collect())
            }
            Expression::CallExpression(it) => {
                Data::Call(it.arguments.iter().map(|it| or_unknown(it.as_expression())).collect())
            }
            Expression::ObjectExpression(object) => {
                let member = |member: &ObjectPropertyKind| match member {
                    ObjectPropertyKind::ObjectProperty(it) => {
                        Some((Some(it.key.static_name()?.into()), self.data(&it.value)))
                    }
                    ObjectPropertyKind::SpreadProperty(it) => Some((None, self.data(&it.argument))),
                };
                Data::Object(object.properties.iter().filter_map(member).collect())
            }
            Expression::ArrowFunctionExpression(it) => self.result(&it.body, it.expression),
            other => self.code(other.span()),
        }
    }

    /// What a function returns, or its whole body if it does more than that.
    fn result(&self, body: &FunctionBody, is_expression: bool) -> Data {
        let returned = match &body.statements[..] {
            [Statement::ExpressionStatement(it)] if is_expression => Some(&it.expression),
            [Statement::ReturnStatement(it)] => it.argument.as_ref(),
            _ => None,
        };
        self.code(returned.map_or(body.span, |it| it.without_parentheses().span()))
    }

    fn kind(&self, kind: &TSType) -> Type {
        match kind {
            TSType::TSTypeLiteral(it) => self.fields(&it.members),
            TSType::TSTypeReference(it) => {
                self.named(it.type_name.span(), it.type_arguments.as_deref())
            }
            TSType::TSImportType(it) => self.named(
                it.qualifier.as_ref().map_or(it.span, GetSpan::span),
                it.type_arguments.as_deref(),
            ),
            TSType::TSTypeQuery(it) => Type::OfValue(self.text(it.expr_name.span()).into()),
            TSType::TSIndexedAccessType(it) => match (self.kind(&it.object_type), &it.index_type) {
                (Type::OfValue(name), TSType::TSNumberKeyword(_)) => Type::ItemOf(name),
                _ => Type::Other,
            },
            TSType::TSUnionType(it) => Type::Union(
                it.types.iter().map(|it| (self.written(it.span()), self.kind(it))).collect(),
            ),
            TSType::TSIntersectionType(it) => {
                Type::Joined(it.types.iter().map(|it| self.kind(it)).collect())
            }
            TSType::TSParenthesizedType(it) => self.kind(&it.type_annotation),
            TSType::TSFunctionType(it) => Type::Joined(self.taking(&it.params).props),
            TSType::TSLiteralType(it) => {
                Type::Literal(self.text(it.span).trim_matches(['"', '\'']).into())
            }
            _ => Type::Other,
        }
    }

    fn named(&self, name: Span, arguments: Option<&TSTypeParameterInstantiation>) -> Type {
        Type::Named { name: self.text(name).into(), arguments: self.arguments(arguments) }
    }

    fn arguments(&self, arguments: Option<&TSTypeParameterInstantiation>) -> Vec<Type> {
        arguments.iter().flat_map(|it| &it.params).map(|it| self.kind(it)).collect()
    }

    fn fields(&self, signatures: &[TSSignature]) -> Type {
        let field = |signature: &TSSignature| {
            let (key, written, kind) = match signature {
                TSSignature::TSPropertySignature(it) => {
                    let kind = &it.type_annotation.as_ref()?.type_annotation;
                    (&it.key, self.written(kind.span()), self.kind(kind))
                }
                TSSignature::TSMethodSignature(it) => (
                    &it.key,
                    self.written(Span::new(it.params.span.start, it.span.end)),
                    Type::Other,
                ),
                _ => return None,
            };
            Some(Field {
                name: key.static_name()?.into(),
                written,
                kind,
                comment: self.comment_before(signature.span()),
            })
        };
        Type::Fields(signatures.iter().filter_map(field).collect())
    }

    fn comment_before(&self, node: Span) -> Comment {
        let comments = &self.program.comments;
        let last = comments[..comments.partition_point(|it| it.span.end <= node.start)].last();
        let attached = last.filter(|it| {
            it.is_jsdoc() && self.text(Span::new(it.span.end, node.start)).trim().is_empty()
        });
        attached.map(|it| Comment::parse(self.text(it.content_span()))).unwrap_or_default()
    }

    fn says_component(&self, span: Span) -> bool {
        let text = self.text(span);
        let head = text.split(['<', '{']).next().unwrap_or_default();
        let result = text.rsplit_once("=>").map_or("", |(_, result)| result);
        COMPONENT_WORDS.iter().any(|word| head.contains(word) || result.contains(word))
    }

    fn code(&self, span: Span) -> Data {
        Data::Code(clip(self.text(span), MAX_EXAMPLE_BYTES))
    }

    fn written(&self, span: Span) -> String {
        let text = one_line(&clip(self.text(span), MAX_TEXT_BYTES));
        text.trim_start_matches("| ").into()
    }

    fn text(&self, span: Span) -> &str {
        span.source_text(self.program.source_text)
    }
}
