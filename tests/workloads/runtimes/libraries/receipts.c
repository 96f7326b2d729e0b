/* Threads seal receipts with OpenSSL. By default each receipt takes a nonce from one random
 * generator, which OpenSSL locks; with a mode, each thread has a generator of its own.
 * usage: receipts THREADS [fix | serial] */
#include "team.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdio.h>

enum {
    RECEIPTS = 80000,
    NONCE_SIZE = 16384,
    STRENGTH = 128,
    KEY_ROUNDS = 500000
};

static bool shares_generator;

static __attribute__((noinline)) long seal_receipt(EVP_RAND_CTX *generator)
{
    unsigned char nonce[NONCE_SIZE];
    if (!EVP_RAND_generate(generator, nonce, sizeof nonce, STRENGTH, 0, NULL, 0))
        exit(1);
    return nonce[0];
}

static void *seal_all(void *data)
{
    Share *share = data;
    pthread_barrier_wait(&team_start);
    EVP_RAND_CTX *generator = shares_generator ? RAND_get0_primary(NULL) : RAND_get0_public(NULL);
    long sum = 0;
    for (long i = share->first; i < share->end; i++)
        sum += seal_receipt(generator);
    share->result = sum;
    return NULL;
}

static void derive_key(void)
{
    unsigned char key[32];
    if (!PKCS5_PBKDF2_HMAC("secret", -1, (const unsigned char *)"salt", 4, KEY_ROUNDS, EVP_sha256(),
                           sizeof key, key))
        exit(1);
}

int main(int argc, char **argv)
{
    shares_generator = argc <= 2;
    printf("%ld\n", run_team(argc, argv, RECEIPTS,
                             has_mode(argc, argv, "serial") ? derive_key : NULL, seal_all));
    return 0;
}
