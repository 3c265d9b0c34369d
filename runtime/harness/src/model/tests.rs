//! The fixtures were recorded from a llama.cpp server.

use std::convert::Infallible;

use bytes::Bytes;
use futures::{FutureExt, StreamExt, stream};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{catalog::Tuning, *};
use crate::{Image, ToolUse};

const RECORDED: [(Api, &str); 2] = [
    (
        Api::OpenAi,
        include_str!("fixtures/llama-chat-tool-call.sse"),
    ),
    (
        Api::Anthropic,
        include_str!("fixtures/llama-messages-tool-call.sse"),
    ),
];

fn decode_in_pieces(api: Api, bytes: &[u8], size: usize) -> Result<Reply, ModelError> {
    let pieces = bytes
        .chunks(size)
        .map(|piece| Ok::<_, Infallible>(Bytes::copy_from_slice(piece)));
    request::decode(api, stream::iter(pieces), &|_| {})
        .now_or_never()
        .unwrap()
}

fn decode(api: Api, events: &[Value]) -> Result<Reply, ModelError> {
    let text: String = events
        .iter()
        .map(|event| format!("data: {event}\r\n\r\n"))
        .collect();
    decode_in_pieces(api, text.as_bytes(), 1)
}

fn calls(reply: &Reply) -> Vec<(&str, &Value)> {
    let calls = reply.content.iter().filter_map(Block::call);
    calls
        .map(|call| (call.name.as_str(), &call.input))
        .collect()
}

fn encode(api: Api, messages: &[Message]) -> Value {
    let prompt = Prompt {
        system: "Be brief.",
        tools: &[],
        messages,
    };
    let tuning = Tuning {
        output_tokens: 10,
        retries: 0,
        may_think: true,
    };
    let body = match api {
        Api::Anthropic => anthropic::encode("claude-opus-5-6", prompt, tuning),
        Api::OpenAi => openai::encode("local", prompt),
    };
    serde_json::from_str(body.get()).unwrap()
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]})
}

#[test]
fn a_stream_without_end_is_given_up() {
    let piece = Bytes::from(vec![b'a'; 1 << 20]);
    let endless = stream::repeat(piece).map(Ok::<_, Infallible>);
    let decoded = request::decode(Api::Anthropic, endless, &|_| {}).now_or_never();
    assert_eq!(decoded.unwrap().err(), Some(ModelError::Endless(128)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_recorded_stream_gives_its_call_however_it_is_split(size in 1..400_usize) {
        for (api, text) in RECORDED {
            let reply = decode_in_pieces(api, text.as_bytes(), size).unwrap();
            let input = json!({"command": "echo hello"});
            prop_assert_eq!(calls(&reply), [("bash", &input)]);
        }
    }

    #[test]
    fn a_stream_that_is_cut_gives_no_reply(share in 0.0..1.0) {
        for (api, text) in RECORDED {
            let end = text.find("\"finish_reason\":\"tool_calls\"").or(text.rfind("message_stop")).unwrap();
            let cut = decode_in_pieces(api, &text.as_bytes()[..(end as f64 * share) as usize], 100);
            prop_assert!(matches!(cut, Err(ModelError::Passing { .. })), "{:?}", cut);
        }
    }
}

#[test]
fn thinking_goes_back_exactly_and_in_its_place() {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let events = [
        start(0, json!({"type": "thinking", "thinking": "", "new": 1})),
        delta(0, json!({"type": "thinking_delta", "thinking": " é\n"})),
        delta(0, json!({"type": "signature_delta", "signature": "sig"})),
        start(1, json!({"type": "text", "text": "So."})),
        start(2, redacted.clone()),
        json!({"type": "ping"}),
        json!({"type": "message_stop"}),
    ];
    let content = decode(Api::Anthropic, &events).unwrap().content;
    let kept = serde_json::from_str(&json!(content).to_string()).unwrap();
    let messages = [
        Message::new(Role::Assistant, kept),
        Message::new(Role::User, vec![Block::text("Go on.")]),
    ];
    let thinking = json!({"type": "thinking", "thinking": " é\n", "signature": "sig", "new": 1});
    assert_eq!(
        encode(Api::Anthropic, &messages)["messages"],
        json!([
            {"role": "assistant", "content": [thinking, {"type": "text", "text": "So."}, redacted]},
            {"role": "user", "content": [{"type": "text", "text": "Go on.", "cache_control": {"type": "ephemeral"}}]},
        ])
    );
}

#[test]
fn parallel_calls_are_told_apart_by_index_or_by_id() {
    let part = |index, id: Option<&str>, name: Option<&str>, arguments| {
        chunk(
            json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}),
            None,
        )
    };
    let events = [
        part(0, Some("a"), Some("Read"), "{\"n\":"),
        part(1, None, Some("Glob"), ""),
        part(0, None, None, "1}"),
        part(0, Some("b"), Some("Grep"), "{\"n\":2}"),
        chunk(json!({}), Some("tool_calls")),
        json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}}),
    ];
    let reply = decode(Api::OpenAi, &events).unwrap();
    assert_eq!(
        calls(&reply),
        [
            ("Read", &json!({"n": 1})),
            ("Glob", &json!({})),
            ("Grep", &json!({"n": 2}))
        ]
    );
    assert_eq!(
        (
            reply.usage.input_tokens,
            reply.usage.cache_read_input_tokens
        ),
        (5, 4)
    );
}

#[test]
fn a_call_that_is_garbled_or_hit_the_length_limit_is_marked() {
    for (arguments, reason) in [
        ("{\"command\": \"rm -r build/", "tool_calls"),
        ("[]", "stop"),
        ("", "length"),
    ] {
        let call = json!({"tool_calls": [{"id": "a", "function": {"name": "Bash", "arguments": arguments}}]});
        let reply = decode(Api::OpenAi, &[chunk(call, Some(reason))]).unwrap();
        assert!(
            reply.content[0].call().unwrap().flaw.is_some(),
            "{arguments}"
        );
    }
}

#[test]
fn openai_gets_each_result_as_a_message_and_pictures_after_them() {
    let image = Image {
        media_type: "image/png".to_owned(),
        data: "AA==".to_owned(),
    };
    let result = Block::result(
        "a",
        &modhost_protocol::ToolResult::ok("A picture."),
        &[image],
    );
    let messages = [
        Message::new(
            Role::Assistant,
            vec![Block::ToolUse(ToolUse::streamed("a", "Read", "{}"))],
        ),
        Message::new(Role::User, vec![result]),
    ];
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "Read", "arguments": "{}"}});
    assert_eq!(
        encode(Api::OpenAi, &messages)["messages"],
        json!([
            {"role": "system", "content": "Be brief."},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": "A picture."},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]},
        ])
    );
}

#[test]
fn only_models_that_can_are_asked_to_think_adaptively() {
    let models = [
        "claude-opus-5-6",
        "claude-sonnet-4-6",
        "claude-haiku-4-5",
        "claude-sonnet-4-20250514",
        "qwen-5-7",
    ];
    assert_eq!(
        models.map(anthropic::thinks_adaptively),
        [true, true, false, false, false]
    );
}
