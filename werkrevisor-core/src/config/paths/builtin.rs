//! The built-in lists that sort files into kinds.
//!
//! Patterns ignore letter case, so none may rely on it: `*Test.java` would match `Latest.java`.

use std::sync::LazyLock;

use crate::{PathList, RepoPath};

pub(crate) static DEPENDENCIES: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "Cargo.toml
         pyproject.toml setup.py setup.cfg Pipfile *requirements*.txt *requirements*.in
         **/requirements/*.txt **/requirements/*.in constraints*.txt environment.yml environment.yaml
         pip.conf uv.toml pylock.toml pylock.*.toml
         package.json pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml .yarn/ bower.json
         deno.json deno.jsonc jsr.json bunfig.toml node_modules/
         go.mod go.work Godeps/ /vendor/ /*/vendor/ /third_party/ /patches/*.patch
         *.versions.toml /versions.properties *.lockfile ivy.xml
         Directory.Packages.props packages.config nuget.config paket.dependencies dotnet-tools.json
         Gemfile gems.rb *.gemfile *.gemspec Appraisals
         conanfile.txt conanfile.py vcpkg.json vcpkg-configuration.json
         composer.json Podfile Package.swift mix.exs pubspec.yaml",
    )
});

pub(crate) static BUILD: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "/build/ !*.md !*.test.* !*.spec.* /build.sh /build.ps1 /build.cmd /build.bat
         build.rs !**/src/**/build.rs .cargo/ rust-toolchain rust-toolchain.toml Cross.toml
         tox.ini noxfile.py MANIFEST.in .python-version
         tsconfig*.json jsconfig.json webpack.*.*js webpack.*.ts vite.config.* rollup.config.*
         esbuild.config.* tsup.config.* next.config.* babel.config.* .babelrc .swcrc gulpfile.*
         Gruntfile.* turbo.json nx.json .nvmrc .node-version .npmignore binding.gyp
         magefile.go
         pom.xml mvnw mvnw.cmd .mvn/ *.gradle *.gradle.kts gradle.properties gradlew gradlew.bat
         /gradle/ **/gradle/wrapper/ buildSrc/ build-logic/ build.xml *.sbt lombok.config
         *.csproj *.fsproj *.vbproj *.vcxproj *.proj *.sln *.slnx *.targets *.nuspec global.json
         *.props !**/src/*/resources/**/*.props *.cake /cake.cs /eng/*.ps1 /eng/*.sh /eng/common/
         Rakefile .ruby-version extconf.rb
         Makefile GNUmakefile Makefile.am Makefile.in *.mk CMakeLists.txt *.cmake CMakePresets.json
         /configure configure.ac *.m4 meson.build meson_options.txt meson.options SConstruct
         BUILD BUILD.bazel MODULE.bazel WORKSPACE WORKSPACE.bazel *.bzl .bazelrc .bazelversion
         justfile Taskfile.yml Taskfile.yaml *.nix .tool-versions mise.toml .mise.toml",
    )
});

pub(crate) static TESTS: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "test/ tests/ spec/ e2e/ testdata/ test-data/ test_data/ fixtures/ benches/
         tests.rs *_test.rs *_tests.rs *.snap
         test_*.py *_test.py *_tests.py tests.py conftest.py
         __tests__/ __mocks__/ __snapshots__/ __fixtures__/ cypress/
         *.test.js *.test.jsx *.test.mjs *.test.cjs *.test.ts *.test.tsx *.test.mts *.test.cts
         *.spec.js *.spec.jsx *.spec.mjs *.spec.cjs *.spec.ts *.spec.tsx *.spec.mts *.spec.cts
         *.cy.js *.cy.ts *.e2e-spec.ts test.js *-test.js *_test.js *_test.ts
         *.test-d.ts *.test-d.tsx *.spec-d.ts test-d/ __typetest__/ __typetests__/
         *_test.go *_test.dart integration_test/
         **/src/*test/java/ **/src/*test/kotlin/ **/src/*test/groovy/ **/src/*test/resources/
         **/src/it/java/ testFixtures/
         *.Tests/ *.Test/ *.Specs/ *UnitTests/ *IntegrationTests/ *FunctionalTests/
         *_spec.rb *_test.rb test_*.rb *.feature
         *[_-]test.c *[_-]test.cc *[_-]test.cpp *_test.cxx *_unittest.cc *_unittest.cpp test_*.c
         test_*.cpp
         !**/src/main/",
    )
});

pub(crate) static MAIN: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "**/src/main/ !*.md !*.adoc !*.rst
         *.rs *.py *.pyi *.pyx *.go *.java *.kt *.kts *.groovy *.scala *.cs *.fs *.vb *.razor *.cshtml
         *.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts *.vue *.svelte *.astro
         *.html *.css *.scss *.sass *.less
         *.rb *.rake *.erb *.haml *.ru
         *.c *.h *.cc *.cpp *.cxx *.hh *.hpp *.hxx *.inl *.m *.mm *.s *.asm
         *.swift *.php *.dart *.ex *.exs *.erl *.hs *.lua *.pl *.pm *.zig *.clj
         *.sh *.bash *.zsh *.fish *.ps1 *.bat *.cmd *.sql *.proto *.graphql",
    )
});

pub(crate) static DOCS: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "doc/ docs/ documentation/ *.md *.mdx *.markdown *.rst *.adoc *.asciidoc *.rdoc *.textile
         README README.txt LICENSE LICENSE.txt LICENSE-* LICENCE UNLICENSE COPYING NOTICE NOTICE.txt
         AUTHORS AUTHORS.txt CONTRIBUTORS CHANGES CHANGES.txt CHANGELOG CHANGELOG.txt NEWS",
    )
});

pub(crate) static PR_DOCUMENTS: LazyLock<PathList> =
    LazyLock::new(|| PathList::from_words("/doc/PR/ /doc/prs/ /docs/prs/"));

const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "Pipfile.lock",
    "pixi.lock",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "deno.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "packages.lock.json",
    "paket.lock",
    "Gemfile.lock",
    "gems.locked",
    "conan.lock",
    "composer.lock",
    "Podfile.lock",
    "Package.resolved",
    "mix.lock",
    "pubspec.lock",
    "flake.lock",
    "MODULE.bazel.lock",
    ".terraform.lock.hcl",
];

const MEDIA_EXTENSIONS: &[&str] = &[
    "png", "apng", "jpg", "jpeg", "gif", "webp", "avif", "heic", "bmp", "tif", "tiff", "ico",
    "cur", "icns", "psd", "ttf", "ttc", "otf", "woff", "woff2", "eot",
];

/// By the file's own name, not by pattern: a folder called `Cargo.lock` must hide nothing.
pub(crate) fn is_lock_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    LOCK_FILES.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether it is a file that lies among PR documents without being one, in any language.
pub(crate) fn accompanies_pr_documents(path: &RepoPath) -> bool {
    let name = path.file_name().to_ascii_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let stem = stem
        .split_once(['-', '_'])
        .filter(|(_, language)| language.len() == 2)
        .map_or(stem, |(stem, _)| stem);
    name.starts_with("template") || matches!(stem, "readme" | "ideas")
}

pub(crate) fn has_media_extension(path: &RepoPath) -> bool {
    MEDIA_EXTENSIONS.contains(&path.extension().as_str())
}
