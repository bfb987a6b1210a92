//! Call graph rules: `functions` with `must_reach`.

use crate::test_repo::TestRepo;

const RULE: &str = "packs = []
[[rule]]
id = 'guard'
message = 'Check who asks.'
paths = ['api/']
functions = '^(handle|[A-Z]+ /)'
must_reach = '(?i)^authorize$'
";

/// Asserts that the findings are exactly the lines that end in `BAD` in the last of `files`.
#[track_caller]
fn assert_marked_lines_reported(files: &[(&str, &str)]) {
    let (path, text) = files[files.len() - 1];
    let marked_lines = text.lines().enumerate().filter(|(_, line)| line.ends_with("BAD"));
    let expected: Vec<String> = marked_lines.map(|(index, _)| format!("guard {path}:{}", index + 1)).collect();
    assert_eq!(
        TestRepo::new(&[files, &[("harness.toml", RULE)]].concat()).run_check("--all").list_findings("findings"),
        expected
    );
}

#[test]
fn unguarded_express_routes_are_reported() {
    let routes = "import { own as mine } from '../lib';
import signedIn from '../lib/session';
const open = express.Router(), closed = express.Router();
open.get('/a', (req, res) => res.json(load(req))); // BAD
open.get('/b', authorize, (req, res) => res.end());
open.post('/c', async (req) => { await mine(req); });
open.route('/d').get(signedIn, handleShow).delete(list); // BAD
open.use('/admin', authorize);
open.get('/admin/e', list);
closed.get('/f', list);
app.use('/v1', authorize, closed);
function handleShow(req) {}
const handleLoop = (req) => handleLoop(req); // BAD
open.all('*', list); // BAD
axios.post('/h', payload);
const page = await http.get('/g', options);
";
    assert_marked_lines_reported(&[
        ("lib/index.ts", "export * from './own';\n"),
        ("lib/own.ts", "export const own = (req) => authorize(req);\n"),
        ("lib/session.ts", "export default function check(req) { authorize(req); }\n"),
        ("api/routes.ts", routes),
    ]);
}

#[test]
fn unguarded_fastapi_and_flask_routes_are_reported() {
    let routes = "from guards import current_user
import guards
open, closed = APIRouter(), None
closed = APIRouter(dependencies=[Depends(authorize)])
@open.get('/a')
def a(authorize=None):  # BAD
    return load()
@open.post('/b')
def b(user=Depends(current_user)): pass
@closed.get('/c')
def c(): pass
@open.route('/d', methods=['POST'])
@guards.login_required
def d(): pass
@pages.before_request
def before(): authorize()
@pages.route('/e')
def e(): pass
";
    let guards = "def current_user():\n    authorize()\ndef login_required(view):\n    def inner():\n        authorize()\n    return inner\n";
    assert_marked_lines_reported(&[("guards.py", guards), ("api/routes.py", routes)]);
}

#[test]
fn unguarded_axum_routes_are_reported() {
    let routes = "use crate::guards;
fn app() -> Router {
    Router::new()
        .route(\"/a\", get(list))
        .route_layer(middleware::from_fn(guards::signed_in))
        .route(\"/b\", get(show))
        .route(\"/c\", get(show).post(list)) // BAD
}
async fn list() {}
async fn show() { assert!(guards::signed_in()); }
";
    assert_marked_lines_reported(&[
        ("Cargo.toml", ""),
        ("api/guards.rs", "pub fn signed_in() { authorize(); }\n"),
        ("api/main.rs", routes),
    ]);
}

#[test]
fn unguarded_net_http_and_spring_routes_are_reported() {
    let routes = "package api
func routes() {
	mux.HandleFunc(\"GET /a\", func(w http.ResponseWriter, r *http.Request) { load(r) }) // BAD
	mux.Handle(\"/b\", signedIn(http.HandlerFunc(handleB)))
	inner.HandleFunc(\"/c\", s.list)
	http.ListenAndServe(\":80\", signedIn(inner))
}
func handleB() {}
";
    assert_marked_lines_reported(&[
        ("api/guards.go", "package api\nfunc signedIn() { Authorize() }\n"),
        ("api/routes.go", routes),
    ]);
    let routes = "import shop.Access;
class Orders {
    @GetMapping(\"/a\") Order a() { return store.load(); } // BAD
    @PostMapping void b() { access.own(); }
    @Authorize @GetMapping(\"/c\") void c() {}
}
";
    assert_marked_lines_reported(&[
        ("shop/Access.java", "class Access { void own() { authorize(); } }"),
        ("api/Orders.java", routes),
    ]);
}

#[test]
fn edit_to_a_callee_reports_only_newly_unguarded_functions() {
    let handlers = "from guards import own\ndef handle_a():\n    own()\ndef handle_old():\n    pass\n";
    let repo = TestRepo::new(&[
        ("harness.toml", RULE),
        ("guards.py", "def own():\n    log()\n    authorize()\n"),
        ("api/a.py", handlers),
    ]);
    repo.replace_in_file("guards.py", "log", "note").run_check("").assert_pass();
    repo.replace_in_file("guards.py", "authorize()", "pass")
        .run_check("")
        .assert_flag(&["guard api/a.py:2"])
        .assert_contains("Reachable calls: own");
    repo.run_successfully("git rm -qf guards.py");
    repo.run_check("").assert_flag(&["guard api/a.py:2"]);
}

#[test]
fn route_has_one_name_per_http_method() {
    let route = "@app.route('/a', methods=['GET', 'post'])\ndef a(): pass\n";
    let repo = TestRepo::new(&[("harness.toml", &RULE.replace("[A-Z]+", "POST")), ("api/a.py", route)]);
    repo.run_check("--all").assert_flag(&["guard api/a.py:2"]).assert_contains("POST /a");
}

#[test]
fn changed_re_export_reports_its_unguarded_callers() {
    let repo = TestRepo::new(&[
        ("harness.toml", RULE),
        ("lib/index.js", "export { own } from './strict';\n"),
        ("lib/strict.js", "export function own() { authorize(); }\n"),
        ("lib/lax.js", "export function own() {}\n"),
        ("api/a.js", "import { own } from '../lib';\nfunction handleA() { own(); }\n"),
    ]);
    repo.replace_in_file("lib/index.js", "strict", "lax").run_check("").assert_flag(&["guard api/a.js:2"]);
}
