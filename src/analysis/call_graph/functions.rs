//! Extracts the functions of a file, each with the names that it references.

use super::FunctionDefinition;
use super::references::{collect_calls, collect_references};
use super::routes::{RouteExtractor, parse_route_annotation};
use crate::analysis::test_extraction;
use crate::analysis::test_extraction::outline::{self, classify_node, find_first_field};
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::syntax::{SourceFile, SyntaxNode};
pub(super) fn extract_functions(source: &SourceFile) -> Vec<FunctionDefinition> {
    let Some((language, tree)) = test_extraction::get_language_rules(source).zip(source.get_tree()) else {
        return Vec::new();
    };
    let nodes: Vec<SyntaxNode<'_>> = tree.root().dfs().filter(|node| !node.is_leaf() && node.is_named()).collect();
    let route_extractor = RouteExtractor::new(language, &nodes);
    let declarations = nodes.iter().filter_map(|node| parse_function_declaration(language, &route_extractor, node));
    declarations.chain(route_extractor.extract_routes()).collect()
}

fn is_default_export(node: &SyntaxNode<'_>) -> bool {
    node.kind() == "export_statement" && node.text().starts_with("export default")
}

/// The name node and the body of the function that `node` declares, or assigns to a name.
fn find_name_and_body<'a>(
    language: &LanguageProfile,
    node: &SyntaxNode<'a>,
) -> Option<(SyntaxNode<'a>, SyntaxNode<'a>)> {
    let is_construct = |node: &SyntaxNode<'_>, construct| classify_node(language, node) == Some(construct);
    if is_construct(node, SyntaxConstruct::Function) {
        return Some((node.field("name")?, outline::get_body(node)?));
    }
    let is_binding = is_construct(node, SyntaxConstruct::Assignment)
        || is_default_export(node)
        || matches!(&*node.kind(), "pair" | "field_definition" | "public_field_definition");
    if !is_binding {
        return None;
    }
    // The assigned function may be wrapped in a call: `const show = withUser(async () => …)`.
    let value = find_first_field(node, &["value", "right"])?;
    let is_top_level_call = is_construct(&value, SyntaxConstruct::Call)
        && !node.ancestors().any(|ancestor| {
            is_construct(&ancestor, SyntaxConstruct::Function) || is_construct(&ancestor, SyntaxConstruct::Closure)
        });
    let target = find_first_field(node, &["name", "left", "key", "property", "pattern"]).or_else(|| node.child(1))?;
    let may_wrap_function = || {
        value.dfs().any(|descendant| is_construct(&descendant, SyntaxConstruct::Closure))
            || value
                .field("arguments")
                .is_some_and(|list| list.named_children().any(|argument| argument.kind() == "identifier"))
    };
    let is_function = is_construct(&value, SyntaxConstruct::Closure) || is_top_level_call && may_wrap_function();
    is_function.then(|| (target.field("property").unwrap_or(target), value))
}

fn parse_function_declaration(
    language: &LanguageProfile,
    route_extractor: &RouteExtractor<'_, '_>,
    node: &SyntaxNode<'_>,
) -> Option<FunctionDefinition> {
    let (name_node, body) = find_name_and_body(language, node)?;
    let mut references = if classify_node(language, &body) == Some(SyntaxConstruct::Call) {
        collect_references(language, &body)
    } else {
        collect_calls(language, &body)
    };
    let class = node.ancestors().find(|ancestor| classify_node(language, ancestor) == Some(SyntaxConstruct::Class));
    let class_annotations = class.iter().flat_map(|class| outline::list_annotations(language, class));
    let annotations = outline::list_annotations(language, node);
    // A guard may be a decorator, a dependency among the parameters, or the type of an extractor.
    for signature_part in annotations.iter().cloned().chain(class_annotations).chain(node.field("parameters")) {
        references.extend(collect_references(language, &signature_part));
    }
    let mut routes = Vec::new();
    for route_annotation in annotations.iter().filter_map(|annotation| parse_route_annotation(&annotation.text())) {
        references.extend(route_extractor.find_middleware(
            &route_annotation.router,
            &route_annotation.path,
            usize::MAX,
        ));
        routes.extend(route_annotation.route_names);
    }
    let name = name_node.text().trim_matches(['"', '\'']).to_owned();
    Some(FunctionDefinition {
        is_default_export: is_default_export(node)
            || node.parent().is_some_and(|parent| is_default_export(&parent))
            || name == "exports",
        name,
        routes,
        is_route: false,
        name_span: name_node.range(),
        references,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Formats each function of the JavaScript `text` as its name followed by the names that it references.
    fn format_functions(text: &str) -> Vec<String> {
        let format_function = |function: &FunctionDefinition| {
            let names: Vec<&str> = function.references.iter().map(|reference| reference.name.as_str()).collect();
            format!("{}: {}", function.name, names.join(" "))
        };
        extract_functions(&SourceFile::new("a.js", text.into())).iter().map(format_function).collect()
    }

    #[test]
    fn declared_and_assigned_functions_list_distinct_calls() {
        assert_eq!(format_functions("function f() { a(); b(); a(); }\nconst g = () => { f(); };"), ["f: a b", "g: f"]);
    }

    #[test]
    fn route_references_only_middleware_registered_before_it() {
        let text = "app.get('/a', first);\napp.use(guard);\napp.post('/b', second);";
        assert_eq!(format_functions(text), ["GET /a: first", "POST /b: second guard"]);
    }
}
