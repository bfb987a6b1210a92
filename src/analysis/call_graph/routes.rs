//! Extracts the routes that a file registers, and the middleware that runs before their handlers.

use std::collections::HashMap;

use super::references::{collect_references, resolve_callee};
use super::{FunctionDefinition, FunctionReference};
use crate::analysis::test_extraction::outline::{self, classify_node, find_first_field};
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::syntax::SyntaxNode;
use crate::util::text::contains_word;

const HTTP_METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// Functions that register a route for any HTTP method, or that take the method as an argument.
const GENERIC_ROUTE_METHODS: &[&str] =
    &["ALL", "ANY", "ROUTE", "API_ROUTE", "HANDLE", "HANDLEFUNC", "REQUEST", "ADD_URL_RULE"];
/// Methods that add middleware to the routes that precede them in a call chain.
const MIDDLEWARE_LAYER_METHODS: &[&str] = &["layer", "route_layer"];

/// Formats a route name such as `GET /orders` from the name of a registering function and its first string argument.
/// Returns `None` if they do not describe a route.
fn format_route_name(function_name: &str, pattern: &str) -> Option<String> {
    let function_method = function_name.trim_end_matches("Mapping").to_uppercase();
    let (pattern_method, path) = pattern.split_once(' ').map_or((None, pattern), |(method, path)| (Some(method), path));
    let http_method = HTTP_METHODS.contains(&function_method.as_str()).then_some(function_method.as_str());
    let is_route = (http_method.is_some() || GENERIC_ROUTE_METHODS.contains(&function_method.as_str()))
        && path.starts_with(['/', '*']);
    let method = pattern_method.or(http_method).unwrap_or("ANY");
    let path_prefix = if path.starts_with('*') { "/" } else { "" };
    is_route.then(|| format!("{method} {path_prefix}{path}"))
}

/// A decorator or annotation that declares routes, such as `@app.get("/orders")`.
pub(super) struct RouteAnnotation {
    /// One name for each HTTP method, such as `GET /orders`.
    pub(super) route_names: Vec<String>,
    pub(super) router: String,
    pub(super) path: String,
}

pub(super) fn parse_route_annotation(text: &str) -> Option<RouteAnnotation> {
    let (callee, arguments) =
        text.trim_start_matches(['@', '#', '[']).split_once('(').unwrap_or((text.trim_start_matches('@'), ""));
    let (router, function_name) = callee.rsplit_once('.').unwrap_or(("", callee));
    let path_argument = arguments.split(['"', '\'']).nth(1).unwrap_or_default();
    // `@patch("shop.net")` is a mock, but Spring and NestJS paths may omit the leading slash.
    let may_omit_slash = path_argument.is_empty() || function_name.starts_with(char::is_uppercase);
    let path = if may_omit_slash && !path_argument.starts_with('/') {
        format!("/{path_argument}")
    } else {
        path_argument.to_owned()
    };
    let method_argument = arguments.split_once("method").map(|(_, value)| value.to_uppercase()).unwrap_or_default();
    let mut methods: Vec<&str> =
        HTTP_METHODS.iter().copied().filter(|method| contains_word(&method_argument, method)).collect();
    if methods.is_empty() {
        methods.push(if function_name == "route" { "GET" } else { function_name });
    }
    format_route_name(function_name, &path)?;
    let route_names = methods.into_iter().filter_map(|method| format_route_name(method, &path)).collect();
    Some(RouteAnnotation { route_names, router: router.to_owned(), path })
}

/// The router name in a request hook decorator such as `@app.before_request`.
fn parse_hook_router(annotation: &SyntaxNode<'_>) -> Option<String> {
    let text = annotation.text();
    let (router, hook) = text.trim_start_matches('@').split_once('.')?;
    (hook.starts_with("before_request") || hook.starts_with("middleware")).then(|| router.to_owned())
}
struct CallExpression<'a> {
    node: SyntaxNode<'a>,
    receiver: Option<SyntaxNode<'a>>,
    name: String,
    arguments: Vec<SyntaxNode<'a>>,
}

impl<'a> CallExpression<'a> {
    fn from_node(node: &SyntaxNode<'a>) -> Option<Self> {
        let (receiver, name) = resolve_callee(node)?;
        let arguments = node.field("arguments")?.named_children().filter(|argument| !argument.is_extra()).collect();
        Some(Self { node: node.clone(), receiver, name, arguments })
    }

    fn get_first_string_argument(&self) -> Option<String> {
        let argument_text = self.arguments.first()?.text();
        argument_text.starts_with(['"', '\'', '`']).then(|| argument_text.trim_matches(['"', '\'', '`']).to_owned())
    }

    /// This call and the calls in its receiver chain, outermost first.
    fn iter_receiver_calls(&self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(Self::from_node(&self.node), |call| Self::from_node(call.receiver.as_ref()?))
    }

    /// The calls that are chained onto the result of this call, in order.
    fn iter_chained_calls(&self) -> impl Iterator<Item = Self> + use<'a> {
        let find_next_call = |call: &Self| {
            let outer_call = Self::from_node(&call.node.parent()?.parent()?)?;
            (outer_call.receiver.as_ref()?.range() == call.node.range()).then_some(outer_call)
        };
        std::iter::successors(find_next_call(self), find_next_call)
    }
}

pub(super) struct RouteExtractor<'a, 'n> {
    language: &'n LanguageProfile,
    /// For each router name, the values assigned to it and the hook functions that it runs before each request.
    setup_nodes: HashMap<String, Vec<SyntaxNode<'a>>>,
    calls: Vec<CallExpression<'a>>,
}

impl<'a, 'n> RouteExtractor<'a, 'n> {
    pub(super) fn new(language: &'n LanguageProfile, nodes: &'n [SyntaxNode<'a>]) -> Self {
        let calls = nodes
            .iter()
            .filter(|node| classify_node(language, node) == Some(SyntaxConstruct::Call))
            .filter_map(CallExpression::from_node);
        let mut setup_nodes: HashMap<String, Vec<SyntaxNode<'a>>> = HashMap::new();
        for node in nodes {
            let router_setup = match classify_node(language, node) {
                Some(SyntaxConstruct::Assignment) => find_first_field(node, &["left", "name"])
                    .map(|name| name.text().into_owned())
                    .zip(find_first_field(node, &["right", "value"])),
                Some(SyntaxConstruct::Function) => {
                    let router = outline::list_annotations(language, node).iter().find_map(parse_hook_router);
                    router.map(|router| (router, node.clone()))
                }
                _ => None,
            };
            if let Some((router, setup_node)) = router_setup {
                setup_nodes.entry(router).or_default().push(setup_node);
            }
        }
        Self { language, setup_nodes, calls: calls.collect() }
    }

    fn collect_node_references(&self, nodes: &[SyntaxNode<'_>]) -> Vec<FunctionReference> {
        nodes.iter().flat_map(|node| collect_references(self.language, node)).collect()
    }

    pub(super) fn extract_routes(&self) -> impl Iterator<Item = FunctionDefinition> {
        self.calls.iter().flat_map(|call| self.extract_call_routes(call))
    }

    fn extract_call_routes(&self, call: &CallExpression<'a>) -> Vec<FunctionDefinition> {
        // In `router.route("/orders").get(list)`, the path is an argument of an earlier call in the chain.
        let find_chain_path = || {
            call.iter_receiver_calls()
                .find(|receiver_call| receiver_call.name == "route" && receiver_call.arguments.len() == 1)?
                .get_first_string_argument()
        };
        let (path, handler_start) =
            call.get_first_string_argument().map_or_else(|| (find_chain_path(), 0), |path| (Some(path), 1));
        let Some((name, path)) = path.and_then(|path| Some((format_route_name(&call.name, &path)?, path))) else {
            return Vec::new();
        };
        let handlers = &call.arguments[handler_start..];
        let is_handler = |argument: &SyntaxNode<'_>| {
            !["object", "string", "keyword", "dictionary"].iter().any(|kind| argument.kind().contains(kind))
        };
        let is_decorator = call
            .node
            .parent()
            .is_some_and(|parent| classify_node(self.language, &parent) == Some(SyntaxConstruct::Annotation));
        let is_client_request = call.node.parent().is_some_and(|parent| {
            parent.kind().contains("await") || parent.kind().contains("return") && call.name != "route"
        });
        if call.receiver.is_none() || is_decorator || is_client_request || !handlers.last().is_some_and(is_handler) {
            return Vec::new();
        }
        let router = call
            .iter_receiver_calls()
            .last()
            .and_then(|first_call| first_call.receiver)
            .map(|receiver| receiver.text().into_owned())
            .unwrap_or_default();
        let is_client = ["axios", "client", "request", "agent"].iter().any(|word| router.to_lowercase().contains(word))
            || router == "http";
        if is_client && HTTP_METHODS.contains(&call.name.to_uppercase().as_str()) {
            return Vec::new();
        }
        let mut middleware = self.find_middleware(&router, &path, call.node.range().start);
        let middleware_calls = call
            .iter_receiver_calls()
            .filter(|receiver_call| matches!(receiver_call.name.as_str(), "use" | "With"))
            .chain(
                call.iter_chained_calls()
                    .filter(|outer_call| MIDDLEWARE_LAYER_METHODS.contains(&outer_call.name.as_str())),
            );
        middleware
            .extend(middleware_calls.flat_map(|chained_call| self.collect_node_references(&chained_call.arguments)));

        let name_span = call.arguments.first().map_or(call.node.range(), SyntaxNode::range);
        let build_route = |name: String, handler_references: Vec<FunctionReference>| FunctionDefinition {
            name,
            routes: Vec::new(),
            is_route: true,
            is_default_export: false,
            name_span: name_span.clone(),
            references: [handler_references, middleware.clone()].concat(),
        };
        // In axum, `get(list).post(create)` is two routes.
        let method_calls: Vec<CallExpression<'_>> = CallExpression::from_node(&handlers[0])
            .filter(|_| call.name == "route")
            .iter()
            .flat_map(CallExpression::iter_receiver_calls)
            .collect();
        let method_routes = method_calls.iter().enumerate().filter_map(|(index, chained_call)| {
            let layers = method_calls[..index]
                .iter()
                .filter(|outer_call| MIDDLEWARE_LAYER_METHODS.contains(&outer_call.name.as_str()));
            Some(build_route(
                format_route_name(&chained_call.name, &path)?,
                layers
                    .chain([chained_call])
                    .flat_map(|chained_call| self.collect_node_references(&chained_call.arguments))
                    .collect(),
            ))
        });
        let method_routes: Vec<FunctionDefinition> = method_routes.collect();
        if method_routes.is_empty() {
            vec![build_route(name, self.collect_node_references(handlers))]
        } else {
            method_routes
        }
    }

    /// The middleware that this file applies to the route for `path` on `router` that is registered at `offset`.
    pub(super) fn find_middleware(&self, router: &str, path: &str, offset: usize) -> Vec<FunctionReference> {
        let is_router = |node: &SyntaxNode<'_>| node.text() == router;
        let mut middleware = Vec::new();
        let calls = if router.is_empty() { &[] } else { self.calls.as_slice() };
        for call in calls {
            let is_registered_earlier = call.name.eq_ignore_ascii_case("use")
                && call.receiver.as_ref().is_some_and(is_router)
                && call.node.range().start < offset
                && call.get_first_string_argument().is_none_or(|prefix| path.starts_with(prefix.trim_end_matches('*')));
            // The router is an argument, as in `app.use("/api", guard, router)` or `guard(mux)`.
            if let Some(router_index) = call.arguments.iter().position(is_router) {
                let enclosing_calls =
                    call.node.ancestors().take(4).filter_map(|ancestor| CallExpression::from_node(&ancestor));
                let wrappers = enclosing_calls
                    .map(|enclosing_call| enclosing_call.name)
                    .chain([call.name.clone()])
                    .filter(|_| call.arguments.len() == 1);
                middleware.extend(wrappers.map(|name| FunctionReference { receiver: None, name, is_call: false }));
                middleware.extend(self.collect_node_references(&call.arguments[..router_index]));
                middleware.extend(
                    call.arguments[router_index..]
                        .iter()
                        .filter(|argument| argument.kind() == "keyword_argument")
                        .flat_map(|argument| collect_references(self.language, argument)),
                );
            } else if is_registered_earlier {
                middleware.extend(self.collect_node_references(&call.arguments));
            }
        }
        let setup_nodes = self.setup_nodes.get(router).into_iter().flatten();
        middleware.extend(setup_nodes.flat_map(|node| match classify_node(self.language, node) {
            Some(SyntaxConstruct::Function) => {
                vec![FunctionReference { receiver: None, name: outline::get_name(node), is_call: false }]
            }
            _ => collect_references(self.language, node),
        }));
        middleware
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn annotation_yields_one_route_for_each_method() {
        let annotation = parse_route_annotation("@app.route('/orders', methods=['GET', 'POST'])").unwrap();
        assert_eq!(annotation.route_names, ["GET /orders", "POST /orders"]);
        assert_eq!(annotation.router, "app");
    }

    #[test]
    fn only_capitalized_annotations_may_omit_leading_slash() {
        assert_eq!(parse_route_annotation("@PatchMapping(\"orders\")").unwrap().route_names, ["PATCH /orders"]);
        assert!(parse_route_annotation("@patch('shop.net')").is_none());
    }
}
