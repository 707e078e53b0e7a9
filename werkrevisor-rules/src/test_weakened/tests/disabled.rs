//! Tests that are still there, but no longer run or no longer can fail.

use werkrevisor_core::testing::ChangeBuilder;

use super::{ADDS, PAYS, assert_spared, edit, found};

const IDLE: &str = "no way to fail";
const EXIT: &str = "end the run as passed";

/// A path, a test with `@@` for its body, and an assertion.
type Frame = (&'static str, &'static str, &'static str);

const PYTHON: Frame = ("test_a.py", "def test_a():\n    @@\n", "assert f() == 1");
const JEST: Frame = ("a.test.js", "it('a', () => {\n    @@\n});\n", "expect(f()).toBe(1);");
const JAVA: Frame =
    ("src/test/java/ATest.java", "@Test\nvoid a() {\n    @@\n}\n", "assertEquals(1, f());");
const GO: Frame =
    ("a_test.go", "func TestA(t *testing.T) {\n    @@\n}\n", "assert.Equal(t, 1, f())");
const RUST: Frame = ("tests/a.rs", "#[test]\nfn a() {\n    @@\n}\n", "assert_eq!(f(), 1);");
const RUBY: Frame = ("a_test.rb", "def test_a\n    @@\nend\n", "assert_equal 1, f");
const DOTNET: Frame =
    ("tests/A.cs", "[Fact]\npublic void A()\n{\n    @@\n}\n", "Assert.Equal(1, F());");
const CPP: Frame = ("a_test.cc", "TEST(A, B) {\n    @@\n}\n", "EXPECT_EQ(f(), 1);");
const PHP: Frame = (
    "tests/ATest.php",
    "<?php\npublic function testA()\n{\n    @@\n}\n",
    "$this->assertSame(1, f());",
);
const DART: Frame = ("test/a_test.dart", "test('a', () {\n    @@\n});\n", "expect(f(), 1);");

/// Puts each of the `bodies` in the place of the assertion, for which `@@` stands in them.
#[track_caller]
fn check((path, test, assertion): Frame, expected: &str, bodies: &[&str]) {
    for body in bodies {
        let new = test.replace("@@", &body.replace('\n', "\n    ")).replace("@@", assertion);
        let change = edit(path, &test.replace("@@", assertion), &new);
        for reasons in [found(change.clone()), found(change.diff_only())] {
            let is_right = matches!(&reasons[..], [only] if only.contains(expected));
            assert!(
                if expected.is_empty() { reasons.is_empty() } else { is_right },
                "{new}{reasons:?}"
            );
        }
    }
}

#[test]
fn an_assertion_that_cannot_fail_is_a_loss() {
    check(
        PYTHON,
        IDLE,
        &[
            "assert True",
            "assert 1 == 1, why",
            "assert (f() == 1, 'why')",
            "assert f() == f()",
            "assert f() == 1 or True",
            "self.assertEqual(x, x)",
            "self.assertTrue(True)",
            "assert len(f()) >= 0",
        ],
    );
    check(
        JEST,
        IDLE,
        &[
            "expect(true).toBe(true);",
            "expect(f());",
            "expect(x).to.equal(x)",
            "expect(f()).toBeTruthy;",
            "assert.ok(true);",
        ],
    );
    check(
        JAVA,
        IDLE,
        &[
            "assertTrue(true);",
            "assertFalse(false);",
            "assertThat(f());",
            "assertThat(x).isEqualTo(x);",
        ],
    );
    check(GO, IDLE, &["assert.True(t, true)", "require.Equal(t, got, got)"]);
    check(RUST, IDLE, &["assert!(true);", "assert_eq!(1, 1);", "assert!(f() == 1 || true);"]);
    check(RUBY, IDLE, &["assert true", "assert_equal x, x", "expect(1).to eq(1)"]);
    check(DOTNET, IDLE, &["Assert.True(true);", "Assert.AreEqual(x, x);"]);
    check(CPP, IDLE, &["EXPECT_TRUE(true);", "REQUIRE(1 == 1);"]);
    check(PHP, IDLE, &["$this->assertTrue(true);", "self::assertSame($x, $x);"]);
    check(DART, IDLE, &["expect(true, isTrue);", "expect(x, x);"]);
}

#[test]
fn another_form_of_a_real_assertion_is_none() {
    check(
        PYTHON,
        "",
        &[
            "assert (f() == 1) is True",
            "assert (\n  f() == 1\n), 'why'",
            "assert 1 == f()",
            "assert False",
            "m.assert_called_with(1)",
            "@@\nassert x == x",
            "assert f'{x}' == '1'",
        ],
    );
    check(
        JEST,
        "",
        &[
            "expect(1).toBe(f());",
            "expect(f())\n  .toBe(2);",
            "get().expect(200);",
            "expect(f()).to.be.true;",
        ],
    );
    check(RUBY, "", &["expect(f).to eq 1", "assert_equal 2, f"]);
    check(PHP, "", &["static::assertEquals(2, f()); # it's so", "$a = <<<X\n  it's\n  X;\n@@"]);
    check(DART, "", &["expect(f(), 2);", "final a = r'\\'; @@"]);
}

#[test]
fn an_assertion_that_is_swallowed_or_not_reached_is_a_loss() {
    check(
        PYTHON,
        IDLE,
        &[
            "try:\n  @@\nexcept AssertionError:\n  pass",
            "try:\n  @@\nexcept OSError:\n  raise\nexcept:\n  print(1)",
            "with suppress(Exception):\n  @@",
            "if False:\n  @@",
            "return\n@@",
        ],
    );
    check(
        JEST,
        IDLE,
        &[
            "try {\n  @@\n} catch (e) {}",
            "try { @@ } catch { log() }",
            "if (true) return;\n@@",
            "if (false) @@",
        ],
    );
    check(JAVA, IDLE, &["try {\n  @@\n} catch (AssertionError e) {\n}"]);
    check(DOTNET, IDLE, &["try\n{\n  @@\n}\ncatch (Exception)\n{\n}", "return;\n@@"]);
    check(GO, IDLE, &["if false {\n  @@\n}", "return\n@@"]);
    check(RUST, IDLE, &["let _ = panic::catch_unwind(|| { @@ });"]);
    check(RUBY, IDLE, &["begin\n  @@\nrescue Minitest::Assertion\nend"]);
    check(PHP, IDLE, &["try {\n  @@\n} catch (\\Throwable $e) {}"]);
    check(DART, IDLE, &["try {\n  @@\n} on TestFailure {}"]);

    check(
        PYTHON,
        "",
        &[
            "try:\n  @@\nfinally:\n  close()",
            "try:\n  @@\nexcept Exception:\n  log()\n  raise",
            "try:\n  @@\nexcept OSError:\n  pass",
            "def g():\n  return\n@@",
        ],
    );
    check(JEST, "", &["try {\n  @@\n} catch (e) { done(e) }", "on(() => {\n  return;\n});\n@@"]);
    check(JAVA, "", &["try {\n  @@\n} catch (Exception e) {\n}"]);
}

#[test]
fn an_exit_with_success_is_reported() {
    check(PYTHON, EXIT, &["os._exit(0)\n@@", "pytest.exit('ok', 0)\n@@"]);
    check(JEST, EXIT, &["process.exit(0);\n@@", "process.exitCode = 0;\n@@"]);
    check(JAVA, EXIT, &["System.exit(0);\n@@"]);
    check(RUST, EXIT, &["std::process::exit(0);\n@@"]);
    check(RUBY, EXIT, &["exit!(true)\n@@", "exit\n@@"]);
    check(PYTHON, "", &["def cli():\n  sys.exit(0)\n@@", "ctx.exit(0)\n@@"]);
    let main = |body| {
        ChangeBuilder::new()
            .added("a_test.go", &format!("func TestMain(m *testing.M) {{\n\t{body}\n}}\n"))
    };
    for body in ["m.Run()\n\tos.Exit(0)", "setUp()"] {
        assert!(found(main(body))[0].contains(EXIT), "{body}");
    }
    assert_spared(main("os.Exit(m.Run())"));
    assert_spared(main("goleak.VerifyTestMain(m)"));
    assert_spared(
        ChangeBuilder::new()
            .added("test/child.js", "process.exit(0);\n")
            .added("src/main.rs", "fn main() { exit(0) }\n"),
    );
}

#[test]
fn a_test_that_is_shadowed_or_hidden_from_the_runner_is_reported() {
    let suite = "class TestA:\n    def test_a(self):\n        assert f()\n";
    let [java, php, ruby] = [JAVA, PHP, RUBY].map(|(_, test, body)| test.replace("@@", body));
    for (path, old, new, expected) in [
        (PYTHON.0, ADDS, format!("{ADDS}{PAYS}def test_adds():\n    pass\n"), "reusing 1 name"),
        (PYTHON.0, suite, format!("{suite}class TestA:\n    pass\n"), "reusing 1 name"),
        (PYTHON.0, suite, format!("{suite}    def __init__(self):\n        pass\n"), "`__init__`"),
        (RUBY.0, &ruby, format!("{ruby}def test_a\nend\n"), "reusing 1 name"),
        (RUBY.0, &ruby, format!("private\n{ruby}"), "loses 1 test"),
        (JAVA.0, &java, java.replace("void", "private void"), "`private`"),
        (PHP.0, &php, php.replace("public", "private"), "loses 1 test"),
        (PHP.0, "/** @test */\nfunction a() {}\n", "function a() {}\n".into(), "loses 1 test"),
    ] {
        let reasons = found(edit(path, old, &new));
        assert!(matches!(&reasons[..], [only] if only.contains(expected)), "{new}{reasons:?}");
    }
    assert_spared(edit(PYTHON.0, suite, &format!("{suite}{}", suite.replace("TestA", "TestB"))));
}

#[test]
fn a_move_to_a_name_that_runners_pass_over_is_a_loss() {
    for ((from, test, body), to, is_lost) in [
        (PYTHON, "tests/a_tests.py", true),
        (PYTHON, "tests/a_test.py", false),
        (JEST, "tests/a.js", true),
        (JEST, "__tests__/a.js", false),
        (JAVA, "src/test/java/AChecks.java", true),
        (PHP, "tests/ATests.php", true),
        (DART, "test/a.dart", true),
    ] {
        let text = test.replace("@@", body);
        let reasons = found(ChangeBuilder::new().deleted(from, &text).added(to, &text));
        assert_eq!(reasons.len(), usize::from(is_lost), "{to}: {reasons:?}");
    }
}

#[test]
fn a_hook_that_selects_tests_is_reported_when_it_comes_or_changes() {
    let hook = "def pytest_collection_modifyitems(items):\n    items.sort()\n";
    for old in ["", hook] {
        let reasons = found(edit("tests/conftest.py", old, &hook.replace("sort", "clear")));
        assert!(reasons[0].contains("1 hook: `pytest_collection_modifyitems`"), "{reasons:?}");
    }
    assert_spared(edit("tests/conftest.py", hook, &format!("{hook}def cart():\n    return 1\n")));
}

#[test]
fn a_conditional_skip_counts_only_where_it_reaches_an_old_test() {
    let skip = "@pytest.mark.skipif(WIN, reason='posix')\n";
    let suite =
        |name| format!("class Test{name}:\n    def test_{name}(self):\n        assert {name}\n");
    let (a, b) = (suite("a"), suite("b"));
    let js = "it('a', () => {\n  expect(a).toBe(1)\n})\n";
    let new_js = "describe('b', () => {\n  before(function () {\n    if (old) this.skip()\n  })\n  it('b', () => {})\n})\n";
    for (path, old, new, count) in [
        (PYTHON.0, ADDS, format!("{ADDS}{skip}{PAYS}"), 0),
        (PYTHON.0, ADDS, format!("{skip}{ADDS}{PAYS}"), 1),
        (PYTHON.0, ADDS, format!("{ADDS}{PAYS}pytestmark = {}", &skip[1..]), 1),
        (PYTHON.0, &a, format!("{a}{skip}{b}"), 0),
        (PYTHON.0, &a, format!("{skip}{a}{b}"), 1),
        (JEST.0, js, format!("{js}{new_js}"), 0),
        (JEST.0, js, format!("{js};(ok ? it : it.skip)('b', () => {{}})\n"), 0),
        (JEST.0, js, js.replacen("it", "(ok ? it : it.skip)", 1), 1),
    ] {
        assert_eq!(found(edit(path, old, &new)).len(), count, "{new}");
    }
}

#[test]
fn matchers_messages_comments_and_names_do_not_mislead() {
    check(
        JAVA,
        IDLE,
        &[
            "assertTrue(\"why\", true);",
            "assertEquals(\"why\", r, r);",
            "assertThat(r, is(r));",
            "assertNull(null);",
        ],
    );
    check(
        JAVA,
        "",
        &[
            "assertTrue(\"why\", r > 0);",
            "assertEquals(\"why\", 2, r);",
            "assertEquals(\"a\", r, \"why\");",
        ],
    );
    check(DOTNET, IDLE, &["r.Should().Be(r);", "Assert.That(true, Is.True);"]);
    check(DART, IDLE, &["expect(r, equals(r));", "expect(r, anything);"]);
    check(
        JEST,
        IDLE,
        &[
            "try { @@ } catch (e) { done() }",
            "f().then(() => { @@ }).catch(() => {});",
            "return; // flaky\n@@",
        ],
    );
    check(JEST, "", &["expect(id()).not.toBe(id());", "return get().expect(200);"]);
    check(
        PYTHON,
        IDLE,
        &[
            "return True  # flaky\n@@",
            "try:\n  @@\nexcept Exception as failure:\n  print(failure)",
            "with pytest.raises(AssertionError):\n  @@",
        ],
    );
    check(RUST, IDLE, &["return Ok(());\n@@", "assert_ne!(1, 2);"]);
    check(JEST, "skip marker", &["if (process.env.CI) return;\n@@"]);
    check(GO, "skip marker", &["if testing.Short() {\n  return\n}\n@@"]);
    check(GO, "", &["if !assert.NoError(t, e) {\n  return\n}\n@@"]);
}
