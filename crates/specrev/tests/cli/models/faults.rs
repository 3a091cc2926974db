//! Whatever a server does wrong ends in a retry or a clear status, and never in `clean`.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use super::Protocol::{self, Chat, Gemini, Ollama, OpenRouter};
use super::{Response, SPEC, Scene, Server, clean, project};
use crate::sandbox::Outcome;

fn busy(protocol: Protocol, status: u16) -> Response {
    protocol.error(status, "Try later.").header("retry-after", "0")
}

#[test]
fn passing_faults_are_retried() {
    Protocol::each(|protocol| {
        let [limited, overloaded, broken] = [429, 529, 500].map(|status| busy(protocol, status));
        let answer = protocol.answer(&clean());
        let scene = Scene::new(protocol, [Response::Drop, limited, overloaded, broken, answer]);
        let report = scene.review(&[]).ended("clean", 0);
        assert_eq!((scene.server.calls().len(), &report["usage"]["calls"]), (5, &json!(1)));
    });
}

#[test]
fn retries_end() {
    Protocol::each(|protocol| {
        let scene = Scene::new(protocol, [busy(protocol, 500)]);
        scene.fails(&[], "dispatch-error", "after 5 tries: Try later (HTTP 500)", 5);
        let scene = Scene::new(protocol, [busy(protocol, 529)]);
        scene.fails(&[], "dispatch-error", "after 11 tries: Try later (HTTP 529)", 11);
        let scene = Scene::new(protocol, [Response::Drop]);
        scene.fails(&[], "dispatch-error", "lost the connection", 2);
    });
}

#[test]
fn the_servers_delay_is_honoured() {
    Protocol::each(|protocol| {
        let limited = match protocol {
            Gemini => Response::json(429, json!({"error": {"details": [{"retryDelay": "1.5s"}]}})),
            _ => protocol.error(429, "Slow down.").header("retry-after", "1.5"),
        };
        let scene = Scene::new(protocol, [limited, protocol.answer(&clean())]);
        scene.review(&[]).ended("clean", 0);
        let calls = scene.server.calls();
        assert!(calls[1].at - calls[0].at >= Duration::from_millis(1500));

        let scene =
            Scene::new(protocol, [protocol.error(429, "No.").header("retry-after", "7200")]);
        scene.fails(&[], "dispatch-error", "try again in 7200 s", 1);
    });
}

#[test]
fn spent_credit_and_a_bad_key_are_never_retried() {
    Protocol::each(|protocol| {
        Scene::new(protocol, [protocol.spent_credit()]).fails(
            &[],
            "dispatch-error",
            "no credit",
            1,
        );
        let scene = Scene::new(protocol, [busy(protocol, 401)]);
        scene.fails(&[], "dispatch-error", &format!("check {}", protocol.key_variable()), 1);
    });
}

#[test]
fn a_hang_ends_at_the_call_timeout_or_the_budget() {
    Protocol::each(|protocol| {
        let scene = Scene::new(protocol, [Response::Hang]);
        let report = scene.review(&["--call-timeout", "1s"]).ended("dispatch-error", 2);
        assert_eq!(report["error"], format!("`{}` gave no answer in 1 s", protocol.model()));
        scene.review(&["--max-time", "1s"]).ended("budget", 1);
    });
}

#[test]
fn ctrl_c_ends_a_call_or_a_wait_and_the_run_can_be_resumed() {
    Protocol::each(|protocol| {
        for stall in [Response::Hang, protocol.error(429, "No.").header("retry-after", "100")] {
            let scene = Scene::new(protocol, [stall, protocol.answer(&clean())]);
            scene.interrupt_after(1, &["review", "spec.md"]);
            assert_eq!(scene.server.calls().len(), 1);
            scene.sandbox.run_json(&["resume"]).ended("clean", 0);
        }
    });
}

#[test]
fn the_stop_reason_outweighs_a_clean_body() {
    Protocol::each(|protocol| {
        for refusal in protocol.refusals(&clean()) {
            Scene::new(protocol, [refusal]).fails(&[], "dispatch-error", "declined to answer", 1);
        }
        let scene = Scene::new(protocol, [protocol.stopped("paused_for_tea", &clean())]);
        scene.fails(&[], "dispatch-error", "paused_for_tea", 1);
        Scene::new(protocol, [protocol.cut_off(&clean())]).fails(&[], "malformed", "cut off", 2);
    });
}

#[test]
fn an_answer_over_the_limit_is_refused() {
    let padded = format!("{}{}", "x".repeat(4 << 20), clean());
    for protocol in [Ollama, Chat] {
        Scene::new(protocol, [protocol.answer(&padded)]).fails(&[], "malformed", "4 MB", 2);
        Scene::new(protocol, [Response::Flood]).fails(&[], "malformed", "4 MB", 2);
    }
}

#[test]
fn a_body_from_another_protocol_is_named_and_the_prompt_is_not_echoed() {
    Protocol::each(|protocol| {
        for body in ["<html>Sign in</html>", "{}", "[1]"] {
            let page = Response::Http { status: 200, headers: String::new(), body: body.into() };
            let scene = Scene::new(protocol, [page]);
            // A hosted API that gives no event is asked once more, without streaming.
            let calls = if matches!(protocol, Ollama | Chat) { 1 } else { 2 };
            let report = scene.fails(&[], "dispatch-error", protocol.model(), calls);
            assert!(!report["error"].to_string().contains("pick-up"), "{report}");
        }
    });
}

#[test]
fn an_error_inside_a_success_is_an_error() {
    for protocol in [Chat, OpenRouter] {
        let error = json!({"error": {"code": 402, "message": "Buy more."}});
        let scene = Scene::new(protocol, [Response::json(200, error)]);
        scene.fails(&[], "dispatch-error", "no credit or quota left: Buy more", 1);
    }
}

#[test]
fn a_limit_of_the_account_is_not_blamed_on_the_context_or_the_name() {
    let message = "Request too large for model `big` in organization `o` service tier `on_demand` \
        on tokens per minute (TPM): Limit 6000, Requested 12328";
    let error = json!({"message": message, "type": "tokens", "code": "rate_limit_exceeded"});
    let scene = Scene::new(Chat, [Response::json(413, json!({"error": error}))]);
    scene.fails(&["--model", "groq:big"], "dispatch-error", "fewer tokens a minute", 1);

    let message = "No endpoints found matching your data policy (Free model training).";
    let scene = Scene::new(OpenRouter, [OpenRouter.error(404, message)]);
    scene.fails(&[], "dispatch-error", "only providers that collect no data", 1);
}

#[test]
fn a_redirect_is_not_followed() {
    Protocol::each(|protocol| {
        let elsewhere = Server::start([protocol.answer(&clean())]);
        let moved = Response::json(307, json!({})).header("location", &elsewhere.url);
        Scene::new(protocol, [moved]).fails(&[], "dispatch-error", &elsewhere.url, 1);
        assert!(elsewhere.calls().is_empty());
    });
}

#[test]
fn a_server_that_is_down_gives_one_message_with_the_way_out() {
    // While a connection from it lasts, the port is ours and nothing listens there.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://{}", held.local_addr().unwrap());
    Protocol::each(|protocol| {
        for command in ["review", "revise"] {
            let sandbox = project();
            let flags = [command, "spec.md", "--model", protocol.model(), "--base-url", &url];
            let Outcome { code, stderr, .. } = sandbox.run(&flags);
            assert_eq!(code, 2, "{stderr}");
            assert_eq!(stderr.matches("cannot reach").count(), 1, "{stderr}");
            assert!(stderr.contains(&url) && stderr.contains("--base-url"), "{stderr}");
            assert_eq!(sandbox.read("spec.md"), SPEC);
        }
    });
}
