use std::sync::LazyLock;

use werkrevisor_core::{Outcome, PathList, ReasonCode, RepoPath, Rule, Subject, Verdict};

const CODE: ReasonCode = ReasonCode::new(
    "dangerous_path",
    Verdict::Yellow,
    "A file changed that controls how code is checked, approved or shipped.",
)
.explained(
    "Such a change can switch off the checks that every other change relies on, so a human reads it.\n\
     Built in are CI, deployment, code owners, git attributes, modules and hooks, instructions for \
     coding agents, files that an editor or interpreter runs by itself, and the settings and \
     scripts of merge bots, scanners, linters, coverage and test runners.\n\
     `[paths] dangerous` adds paths, and `!pattern` takes a built-in one back.\n\
     A workflow whose every edit `[dependencies] allow` names passes, unless that list has it.\n\
     Both names of a renamed file count.",
);

/// The built-in patterns, by what their files control.
const BUILT_IN: &[(&str, &str)] = &[
    (
        "what CI runs",
        ".github/workflows/ .github/actions/ .gitea/workflows/ .gitea/actions/ .forgejo/workflows/
         .forgejo/actions/ .github/scripts/ action.y*ml *.gitlab-ci.y*ml .gitlab/ci/ .circleci/
         .travis.y*ml Jenkinsfile Jenkinsfile.* *.jenkinsfile /jenkins/ .jenkins/
         azure-pipelines*.y*ml .azure-pipelines/ bitbucket-pipelines.yml .buildkite/ .drone.y*ml
         .woodpecker.y*ml .woodpecker/ appveyor.yml .appveyor.yml .cirrus.y*ml .teamcity/ .tekton/
         cloudbuild.y*ml buildspec.y*ml .ci/ /ci/ ci.sh Dangerfile dangerfile.[jt]s !*.md",
    ),
    (
        "how the code is deployed",
        "Dockerfile[._-]* !*.go !*.rs !*.py !*.js !*.ts !*.rb !*.java !*.kt !*.cs
         Dockerfile *.dockerfile Containerfile .dockerignore docker-compose*.y*ml compose.y*ml
         compose.*.y*ml *.tf *.tfvars terragrunt.hcl *.bicep Pulumi.yaml Pulumi.*.yaml cdk.json
         serverless.y*ml Chart.yaml **/charts/**/*.y*ml kustomization.y*ml skaffold.y*ml
         **/helm/**/*.y*ml **/k8s/**/*.y*ml /helm/ /k8s/ /kubernetes/ /ansible/ /infra/ /deploy/
         /deployment/ /deployments/ deploy.sh Procfile fly.toml vercel.json netlify.toml wrangler.toml
         wrangler.json wrangler.jsonc uwsgi.ini release.sh release-plz.toml .release-plz.toml .gitpod.yml
         render.yaml Capfile **/config/deploy.rb **/config/deploy.yml **/config/deploy/
         .goreleaser.y*ml .releaserc .releaserc.* .env .env.prod* .devcontainer/ !*.md",
    ),
    (
        "who approves and merges",
        "CODEOWNERS OWNERS OWNERS_ALIASES .mergify.y*ml .mergify/ .github/mergify.y*ml .kodiak.toml
         .bulldozer.yml bors.toml .pullapprove.yml .github/auto-merge.yml .github/rulesets/ .cm/
         .aviator/ .policy.yml .github/settings.yml .github/dependabot.y*ml
         renovate.json renovate.json5 .renovaterc .renovaterc.*",
    ),
    (
        "git's hooks, attributes or submodules",
        ".gitattributes .gitmodules .lfsconfig .githooks/ .husky/ .pre-commit-config.y*ml
         lefthook.y*ml .lefthook.y*ml",
    ),
    (
        "what coding agents are told to do",
        "AGENTS.md AGENTS.*.md AGENT.md CLAUDE.md CLAUDE.*.md GEMINI.md .claude/ .codex/ .gemini/
         .agents/ .cursor/ .cursorrules .windsurf/ .windsurfrules .clinerules .clinerules/ .roo/
         .junie/ .aiassistant/ .kiro/ .opencode/ opencode.json .aider.conf.yml .mcp.json
         .vscode/mcp.json .vscode/tasks.json .github/copilot-instructions.md .github/instructions/
         .github/agents/ .github/prompts/ .github/skills/ .github/hooks/",
    ),
    (
        "what an editor or interpreter runs by itself",
        "**/.vscode/settings.json **/.vscode/launch.json *.code-workspace .zed/ .idea/workspace.xml
         .idea/startup.xml .idea/watcherTasks.xml .exrc .nvim.lua .lazy.lua .dir-locals.el .envrc
         *.pth sitecustomize.py usercustomize.py sitecustomize/ .Rprofile .gdbinit .irbrc .pryrc",
    ),
    (
        "what a security scanner reports",
        "osv-scanner.toml .grype.y*ml trivy.y*ml .trivyignore.y*ml .checkov.y*ml .secrets.baseline
         .gitguardian.y*ml .talismanrc .github/secret_scanning.yml .github/dependency-review-config.y*ml
         audit-ci.json* .nsprc .safety-policy.yml .bundler-audit.yml brakeman.ignore socket.yml
         *dependency-check*suppression*.xml .hadolint.y*ml",
    ),
    (
        "what a linter reports",
        "clippy.toml .clippy.toml deny.toml .cargo/audit.toml
         ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json .bandit
         .eslintrc .eslintrc.* .eslintignore eslint.config.* biome.json biome.jsonc .oxlintrc.json
         tslint.json .golangci.* staticcheck.conf checkstyle*.xml detekt*.yml spotbugs*.xml pmd*.xml
         **/config/checkstyle/ **/config/pmd/ **/config/detekt/ **/config/spotbugs/
         *.ruleset .globalconfig stylecop.json .rubocop.yml .rubocop_todo.yml .standard.yml
         .clang-tidy .semgrep.y*ml .semgrepignore .gitleaks.toml .gitleaksignore .trivyignore .snyk
         .github/codeql/ sonar-project.properties .codeclimate.yml zizmor.yml
         phpstan.neon* phpstan.dist.neon psalm.xml* phpcs.xml* .phpcs.xml* analysis_options.yaml",
    ),
    (
        "which tests run, or how much they must cover",
        ".config/nextest.toml tarpaulin.toml .tarpaulin.toml codecov.y*ml .codecov.y*ml .coveralls.yml
         pytest.ini .pytest.ini pytest.toml .coveragerc /conftest.py
         jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* .mocharc.*
         mocha.opts karma.conf.* playwright.config.* cypress.config.* .nycrc .nycrc.* .c8rc.json
         junit-platform.properties testng.xml *.runsettings xunit.runner.json .rspec .simplecov
         kotest.properties jest-preset.*
         stryker-config.* stryker.conf.* stryker.config.* CTestConfig.cmake
         phpunit*.xml phpunit*.dist codeception.yml behat.yml dart_test.yaml ava.config.* .taprc
         test.sh tests.sh test.ps1 runtest*.sh run[-_]test*.sh run*[-_]tests.sh runtests.py run_tests.py
         /script*/test /script*/test[-_]*.sh /script*/check /script*/check.sh /script*/lint
         /script*/lint.sh /script*/cibuild /bin/test /bin/ci",
    ),
];

static BUILT_IN_LISTS: LazyLock<Vec<(&str, PathList)>> = LazyLock::new(|| {
    BUILT_IN.iter().map(|(topic, patterns)| (*topic, PathList::from_words(patterns))).collect()
});

pub(crate) struct DangerousPath;

impl Rule for DangerousPath {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let configured = &subject.config().paths.dangerous;
        for file in subject.files() {
            if outcome.dependencies.allowed.contains(&file.path) && !configured.contains(&file.path)
            {
                continue;
            }
            let message = file.names().find_map(|name| {
                let danger = danger_of(name, configured)?;
                Some(if *name == file.path {
                    danger
                } else {
                    format!("was {name}, which {danger}")
                })
            });
            outcome.extend(message.map(|message| CODE.reason(message).at(&file.path)));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

pub(crate) fn danger_of(path: &RepoPath, configured: &PathList) -> Option<String> {
    match configured.decide(path) {
        Some(listed) => listed.then(|| "is listed in [paths] dangerous".to_owned()),
        None => {
            let (topic, _) = BUILT_IN_LISTS.iter().find(|(_, list)| list.contains(path))?;
            Some(format!("controls {topic}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::{adding, brief, reasons};

    #[test]
    fn each_builtin_topic_is_found_in_any_letter_case() {
        let paths =
            ".github/workflows/ci.yml .GitLab-CI.yml svc/Dockerfile infra/main.tf docs/CODEOWNERS
                     src/.gitattributes pkg/agents.md web/eslint.config.mjs pytest.ini .rspec";
        assert_eq!(brief(DangerousPath, "", adding(paths)).len(), 10);
    }

    #[test]
    fn a_check_that_is_set_up_outside_of_the_ci_files_is_found() {
        let paths = "tools/ci.sh Dangerfile eng/stryker-config.json release-plz.toml";
        assert_eq!(brief(DangerousPath, "", adding(paths)).len(), 4);
    }

    #[test]
    fn ordinary_files_that_look_alike_are_not() {
        let paths = "src/ci/run.rs src/deploy/plan.go .github/ISSUE_TEMPLATE/bug.yml ci/README.md
                     views/owners/show.erb parser/dockerfile.go tests/conftest.py .env.example .gitignore";
        assert_eq!(brief(DangerousPath, "", adding(paths)), [""; 0]);
    }

    #[test]
    fn a_file_that_moves_out_of_a_dangerous_path_is_one_reason() {
        let change =
            ChangeBuilder::new().renamed(".github/workflows/ci.yml", "old/ci.txt", "x", "x");
        let found = reasons(DangerousPath, "", change);
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].message, "was .github/workflows/ci.yml, which controls what CI runs");
    }

    #[test]
    fn the_config_adds_paths_and_takes_builtin_ones_back() {
        let config = "paths.dangerous = ['src/auth/', '!Dockerfile']";
        let found = brief(DangerousPath, config, adding("src/auth/a.py Dockerfile"));
        assert_eq!(found, ["YELLOW dangerous_path src/auth/a.py"]);
    }

    #[test]
    fn what_runs_by_itself_or_steers_merges_scans_and_tests_is_dangerous() {
        let paths =
            "web/.vscode/settings.json a.pth src/sitecustomize.py .envrc .github/mergify.yml
            .github/.kodiak.toml osv-scanner.toml scripts/test.sh run-tests.sh phpunit.xml.dist";
        assert_eq!(brief(DangerousPath, "", adding(paths)).len(), 10);
        let harmless = "src/settings.json customize.py docs/mergify.md scripts/latest.sh";
        assert_eq!(brief(DangerousPath, "", adding(harmless)), [""; 0]);
    }
}
