#include "mcp/oauth/crypto.hpp"

#include <openssl/ec.h>
#include <openssl/pem.h>

#include <algorithm>
#include <memory>
#include <vector>

#include <boost/hash2/sha2.hpp>
#include <nlohmann/json.hpp>

#include "base/base64.hpp"
#include "http_client/shared_library.hpp"
#include "mcp/oauth/protocol.hpp"

namespace toolcell::mcp::oauth {
namespace {

using Bytes = std::vector<unsigned char>;

/// Loaded when a key is first used, since linking it would slow the start of every program.
struct Libcrypto {
  http::SharedLibrary library{"libcrypto.so.3"};
  decltype(&BIO_new_mem_buf) new_buffer = library.find("BIO_new_mem_buf");
  decltype(&BIO_vfree) free_buffer = library.find("BIO_vfree");
  decltype(&PEM_read_bio_PrivateKey) read_key = library.find("PEM_read_bio_PrivateKey");
  decltype(&EVP_PKEY_is_a) is_key_of = library.find("EVP_PKEY_is_a");
  decltype(&EVP_PKEY_get_bits) key_bits = library.find("EVP_PKEY_get_bits");
  decltype(&EVP_PKEY_get_size) signature_size = library.find("EVP_PKEY_get_size");
  decltype(&EVP_PKEY_free) free_key = library.find("EVP_PKEY_free");
  decltype(&EVP_MD_CTX_new) new_signer = library.find("EVP_MD_CTX_new");
  decltype(&EVP_MD_CTX_free) free_signer = library.find("EVP_MD_CTX_free");
  decltype(&EVP_sha256) sha256 = library.find("EVP_sha256");
  decltype(&EVP_DigestSignInit) start_signing = library.find("EVP_DigestSignInit");
  decltype(&EVP_DigestSign) sign = library.find("EVP_DigestSign");
  decltype(&d2i_ECDSA_SIG) read_pair = library.find("d2i_ECDSA_SIG");
  decltype(&ECDSA_SIG_get0_r) first_of_pair = library.find("ECDSA_SIG_get0_r");
  decltype(&ECDSA_SIG_get0_s) second_of_pair = library.find("ECDSA_SIG_get0_s");
  decltype(&ECDSA_SIG_free) free_pair = library.find("ECDSA_SIG_free");
  decltype(&BN_bn2binpad) write_number = library.find("BN_bn2binpad");
};

template <class Object>
std::unique_ptr<Object, void (*)(Object*)> owned(Object* object, void (*destroy)(Object*)) {
  if (object == nullptr) throw Error("the private key is not an unencrypted key in PEM form");
  return {object, destroy};
}

std::string to_base64url(const auto& bytes) {
  std::string text = to_base64(std::string(bytes.begin(), bytes.end()));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

/// OpenSSL writes the two numbers of an ECDSA signature in DER, and a JWT has them side by side.
Bytes jwt_signature_of(const Libcrypto& crypto, const Bytes& der) {
  constexpr int number_bytes = 32;
  const unsigned char* start = der.data();
  const auto pair = owned(crypto.read_pair(nullptr, &start, std::ssize(der)), crypto.free_pair);
  Bytes numbers(std::size_t{2} * number_bytes);
  crypto.write_number(crypto.first_of_pair(pair.get()), numbers.data(), number_bytes);
  crypto.write_number(crypto.second_of_pair(pair.get()), numbers.data() + number_bytes, number_bytes);
  return numbers;
}

}  // namespace

std::string sha256_base64url(std::string_view text) {
  boost::hash2::sha2_256 hash;
  hash.update(text.data(), text.size());
  return to_base64url(hash.result());
}

std::string signed_jwt(const Json& claims, const std::string& private_key_pem) {
  static const Libcrypto crypto;
  const auto buffer = owned(crypto.new_buffer(private_key_pem.c_str(), -1), crypto.free_buffer);
  // Without a callback, OpenSSL would ask on the terminal for an encrypted key's password.
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  const auto key = owned(crypto.read_key(buffer.get(), nullptr, no_password, nullptr), crypto.free_key);
  const bool is_elliptic = crypto.is_key_of(key.get(), "EC") == 1 && crypto.key_bits(key.get()) == 256;
  if (!is_elliptic && crypto.is_key_of(key.get(), "RSA") != 1) throw Error("the private key is neither P-256 nor RSA");

  const Json header = {{"alg", is_elliptic ? "ES256" : "RS256"}, {"typ", "JWT"}};
  const std::string text = to_base64url(JsonText(header).text()) + '.' + to_base64url(JsonText(claims).text());
  const Bytes input(text.begin(), text.end());
  const auto signer = owned(crypto.new_signer(), crypto.free_signer);
  auto size = static_cast<std::size_t>(crypto.signature_size(key.get()));
  Bytes signature(size);
  if (crypto.start_signing(signer.get(), nullptr, crypto.sha256(), nullptr, key.get()) != 1 ||
      crypto.sign(signer.get(), signature.data(), &size, input.data(), input.size()) != 1)
    throw Error("OpenSSL could not sign with the private key");
  signature.resize(size);
  return text + '.' + to_base64url(is_elliptic ? jwt_signature_of(crypto, signature) : signature);
}

}  // namespace toolcell::mcp::oauth
