use serde_json::{Value, json};

use super::*;

/// Each `K` is a secret.
const COMMANDS: &str = r#"
env A=1 HF_TOKEN=K nice
docker run -e HF_TOKEN=K --env=WANDB_API_KEY=K image
srun --export=ALL,WANDB_API_KEY=K,OMP_NUM_THREADS=4 work
vllm serve --api-key K --port 80
work --api-key=K -api-key K -token K --slack-token K
work '{"model":"a","api_key":"K","n":1}'
work '{"extra": "{\"password\": \"K\"}"}'
curl -H 'Authorization: Bearer K' -H Authorization:Bearer K -H x-api-key:K -H 'Cookie: K'
curl --user ada:K -u ada:K 'https://example.org/x?sv=1&sig=K&se=2' 'https://example.org/?key=K'
env PROXY=http://K@example.org:3128/a@b work
bash -euc 'HF_TOKEN=K work --size 1'
sh -c 'export A=1 HF_TOKEN="K";run --verbose --password K'
sh -c 'HF_TOKEN=K;work'
ssh node 'MYSQL_PWD=K work'
sshpass -p K ssh -p 22 node
docker login -u ada -p K
python -c 'os.environ["HF_TOKEN"] = "K"; login(token="K")'
"#;

fn words(command: &str) -> Vec<String> {
    shlex::split(command).unwrap()
}

fn with_secret(template: &str, secret: &str) -> String {
    regex::Regex::new(r"\bK\b").unwrap().replace_all(template, regex::NoExpand(secret)).into()
}

#[test]
fn only_the_value_is_masked_in_a_command_and_in_its_text() {
    for template in COMMANDS.trim().lines() {
        let [command, expected] = ["Zx81q", REDACTED].map(|secret| with_secret(template, secret));
        assert_eq!(mask_words(&words(&command)), words(&expected));
        assert_eq!(mask_text(&command), expected);
        assert_eq!(mask_text(&expected), expected);
    }
}

#[test]
fn a_password_goes_whole_whatever_it_holds() {
    for password in ["Zx Qy", "Zx'Qy", "Zx\"Qy", "Zx$'Qy", "Zx;Qy&Zx", "/Zx/Qy", "Zx\\Qy", "Zé,Qy"]
    {
        let assignment = format!("PASSWORD={password}");
        for command in [["env", &assignment, "work"], ["--password", password, "work"]] {
            let as_words = mask_words(&command.map(String::from)).join(" ");
            for masked in [as_words, mask_text(&shlex::try_join(command).unwrap())] {
                assert!(!masked.contains(['Z', 'Q']) && masked.ends_with(" work"), "{masked}");
            }
        }
    }
    for password in ["Zx/Qy", "Zx@Qy", "Zx#Qy?", "Zx:Qy"] {
        assert_eq!(mask_text(&format!("ftp://ada:{password}@host/x")), "ftp://redacted@host/x");
    }
}

#[test]
fn a_secret_that_a_program_prints_is_masked() {
    let outputs = [
        "+ export HF_TOKEN=K",
        "Command '['vllm', '--api-key', 'K']' returned 1",
        "Namespace(api_key=['K'], hf_token='K', seed=0)",
        "password = K\nuser = ada",
        "Invalid token: K",
        "work --token \\\n  K",
        "\x1b[31mBearer K\x1b[0m",
        "-----BEGIN RSA PRIVATE KEY-----\nK\n-----END RSA PRIVATE KEY-----",
    ];
    for output in outputs {
        assert_eq!(mask_text(&with_secret(output, "Zx81qLm42")), with_secret(output, REDACTED));
    }
    for prefix in ["hf_", "ghp_", "glpat-", "sk-proj-", "AKIA", "\x1b[1mnvapi-"] {
        let masked = mask_text(&format!("401 for {prefix}{}.", "Zx81".repeat(6)));
        assert!(masked.ends_with("redacted.") && !masked.contains('Z'), "{masked}");
    }
    let repeated = "+ PASSWORD='a b/c+d1'\nGET /?p=a%20b%2Fc%2Bd1\nbad: xa b/c+d1";
    assert_eq!(mask_text(repeated), "+ PASSWORD='redacted'\nGET /?p=redacted\nbad: xredacted");
}

#[test]
fn what_only_resembles_a_secret_stays() {
    let commands = r#"
        docker run -e HF_TOKEN --user 1000:1000 -u ada:video docker://ubuntu:24.04@sha256:ab
        sh -c 'HF_TOKEN=$HF_TOKEN PASSWORD="$(cat p)" run --token "${T}" https://a:$PASSWORD@h'
        bench --no-auth model --model hf_models/llama --api-key --verbose --password-file p
        serve --max-tokens 128 --tokenizer ./vocab --eos-token foo --ms-per-token 12.5
        bench --sort-key name --key-size 128 --pass forward --auth none --author ada --key uint64_t
        env CACHE_KEY_TYPE=f16,q8 PWD=/tmp/a1b2c3d4e5f6g7 GOOGLE_APPLICATION_CREDENTIALS=/a/b.json
        run --metric 'token:ms:lower=token: ([0-9.]+)' --metric 'a:ms:lower=ms/token=([0-9.]+)'
        pip install git+ssh://git@example.org/a https://example.org:8443/@ada
        echo 'PASS: test12' 'token: expected' 'write KEY=VALUE'"#;
    for command in commands.trim().lines() {
        assert_eq!(mask_text(command), command);
        assert_eq!(mask_words(&words(command)), words(command));
    }
}

#[test]
fn every_member_of_a_bundle_is_masked_and_the_rest_keeps_its_bytes() {
    let stored = r#"{"later": {"env.X_KEY": "Zx81qLm42", "a": ["--token", "b\u0063"]},
        "notes": ["401: Zx81qLm42"], "package.secretstorage": "3.3.1", "n": 1.50}"#;
    let masked = stored.replace("Zx81qLm42", REDACTED).replace("b\\u0063", REDACTED);
    assert_eq!(mask_bundle(stored), masked);
    assert!(matches!(mask_bundle(&masked), Cow::Borrowed(_)));
}

#[test]
fn masking_breaks_neither_the_format_nor_an_id() {
    let bundle = json!({
        "command": ["--password", "failed"], "failed": 1,
        "results": [{"name": "a --token x", "status": "failed"}, {"name": "a --token y"}],
    });
    let masked: Value = serde_json::from_str(&mask_bundle(&bundle.to_string())).unwrap();
    let expected = json!({
        "command": ["--password", "redacted"], "failed": 1,
        "results": [{"name": "a --token redacted", "status": "failed"}, {"name": "a --token redacted-2"}],
    });
    assert_eq!(masked, expected);
}
