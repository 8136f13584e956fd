#pragma once

#include <memory>

#include "config/settings.h"
#include "storage/http/client.h"
#include "storage/lock_table.h"

namespace dredge::s3 {

/// Returns the DynamoDB table that the settings of Spark's `S3DynamoDBLogStore` or of delta-rs's locking
/// provider name, or null if they choose neither. The client must outlive it.
std::shared_ptr<LockTable> dynamodb_lock_table(net::Client& client, const Settings& conf,
                                               const Settings& hadoop);

}  // namespace dredge::s3
